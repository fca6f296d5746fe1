#!/usr/bin/env bash
# Installs the Python package from a wheel and from a git URL, and reconstructs a scan with each.
# Both are built from the last commit, in clones that are gone by then. pip must reach its index.
#
# usage: packaging/check_python.sh [FOLDER]    keeps the wheel in FOLDER
# TOMODESK_CHECK_PYTHON names the Python to install into (default: the environment's).
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
keep=${1:+$(realpath -m "$1")}
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"
python=${TOMODESK_CHECK_PYTHON:-$("$root/run" exec which python)}

# ccache can reuse the checkout's objects only for sources below its base folder.
with_compilers() {
    "$root/run" exec env TMPDIR="$work" CCACHE_BASEDIR="$work" "$@"
}

check() {
    env -i "$work/$1/bin/python" -I "$root/packaging/check_installed_module.py"
    echo "ok: the $1 installation reconstructs a scan"
}

"$python" -m venv wheel
git clone --quiet "$root" clone
with_compilers wheel/bin/python -m pip wheel --quiet --no-deps --wheel-dir dist ./clone
rm -rf clone
wheel/bin/python -m pip install --quiet dist/*.whl h5py hdf5plugin
check wheel
[[ -z $keep ]] || { mkdir -p "$keep" && cp dist/*.whl "$keep"; }

"$python" -m venv git
with_compilers git/bin/python -m pip install --quiet --no-cache-dir "git+file://$root@$(git -C "$root" rev-parse HEAD)" \
    h5py hdf5plugin
check git
