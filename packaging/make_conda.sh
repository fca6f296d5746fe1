#!/usr/bin/env bash
# Makes the conda package in build/packages/channel, which can be given to an installer as a channel.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/stage.sh"

tools=$cache/rattler-build
if [[ ! -x $tools/bin/rattler-build ]]; then
    "$(find_installer)" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
        'rattler-build>=0.63' >&2
fi

work=$packages/conda
build_for_packages programs python-module library
stage "$work/stage" programs python development
# The CMake package names the folder of the library's own libraries, which here is the one that it is in.
sed -i 's|-rpath-link,[^">;]*|-rpath-link,${_IMPORT_PREFIX}/lib|' "$work/stage/lib/cmake/tomodesk/tomodeskConfig.cmake"
python "$root/packaging/licences.py" "$work/stage"
python "$root/packaging/conda_packages.py" >"$work/versions.yaml"
rm -rf "$packages/channel"
TOMODESK_VERSION=$version TOMODESK_STAGE=$work/stage "$tools/bin/rattler-build" build --channel conda-forge \
    --recipe "$root/packaging/recipe.yaml" --variant-config "$work/versions.yaml" --no-include-recipe \
    --output-dir "$packages/channel"
rm -rf "$work" "$packages/channel/bld"
chmod -R a+rX "$packages/channel" # rattler-build leaves the package for its owner alone
echo "Made" "$packages"/channel/linux-64/tomodesk-*
