#!/usr/bin/env bash
# Makes build/packages/tomodesk-VERSION-linux-x86_64.tar.gz, which runs wherever it is unpacked.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/stage.sh"

name=tomodesk-$version
folder=$packages/archive/$name
archive=$packages/$name-linux-x86_64.tar.gz

build_for_packages programs
stage "$folder" programs
python "$root/packaging/bundle.py" "$folder"
cp "$root/packaging/add-to-menu" "$folder"
tar --create --gzip --owner=0 --group=0 --mode=go-w --sort=name --file "$archive.part" -C "$packages/archive" "$name"
mv "$archive.part" "$archive"
rm -r "$packages/archive"
echo "Made $archive"
