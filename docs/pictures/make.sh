#!/usr/bin/env bash
# Makes the screenshots of the application again, by following the tutorial on a virtual display.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../..
shots=$(mktemp -d)
trap 'rm -r "$shots"' EXIT
"$root/run" build tomodesk-gui-tour
"$root/run" exec "$root/packaging/on_virtual_display.sh" \
    env QT_QPA_PLATFORM=xcb "${TOMODESK_BUILD_DIR:-$root/build}/bin/tomodesk-gui-tour" "$shots"

# A palette makes the files a third of the size.
for shot in "$shots"/*.png; do
    "$root/run" exec python -c 'import sys; from PIL import Image
Image.open(sys.argv[1]).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(sys.argv[2], optimize=True)' \
        "$shot" "$here/${shot##*/}"
done
