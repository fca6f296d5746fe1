#!/usr/bin/env bash
# Makes each kind of package, installs it away from the checkout, and reconstructs a scan with it.
# usage: packaging/check_installs.sh [archive] [conda] [python]    default: all three
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/stage.sh"

(($#)) || set -- archive conda python
for kind in "$@"; do
    [[ $kind =~ ^(archive|conda|python)$ ]] || { echo "expected archive, conda or python, not '$kind'" >&2; exit 2; }
done
install_virtual_display

check() {
    "$root/packaging/on_virtual_display.sh" python "$root/packaging/check_package.py" --build "$build" \
        --pictures "$packages" "$@"
}

for kind in "$@"; do
    case $kind in
    archive)
        "$root/packaging/make_archive.sh"
        check --archive "$packages/tomodesk-$version-linux-x86_64.tar.gz"
        ;;
    conda)
        "$root/packaging/make_conda.sh"
        check --channel "$packages/channel" --installer "$(find_installer)"
        ;;
    python) "$root/packaging/check_python.sh" "$packages" ;;
    esac
done
echo "These installations work: $*"
