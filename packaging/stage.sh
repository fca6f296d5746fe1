# Sourced by the commands that make packages: enters the environment, and installs the build into a folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
usual_build=$(realpath -m "${TOMODESK_BUILD_DIR:-$root/build}")
packages=$usual_build/packages
# Packages are compiled for more cards. Beside the usual folder, ccache sees the same relative paths.
build=$usual_build-packages
version=$(sed -n 's/^project(tomodesk VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")
source "$root/packaging/environment.sh"
install_environment
enter_environment
export PYTHONDONTWRITEBYTECODE=1

# build_for_packages TARGET...
build_for_packages() (
    cd "$root"
    TOMODESK_BUILD_DIR=$build TOMODESK_CMAKE_ARGS="-Cpackaging/architectures.cmake ${TOMODESK_CMAKE_ARGS:-}" ./run build "$@"
)

# stage FOLDER COMPONENT...
stage() {
    local folder=$1 component file
    rm -rf "$folder"
    for component in "${@:2}"; do
        cmake --install "$build" --prefix "$folder" --component "$component" --strip >/dev/null
    done
    # The compiler adds the environment's own folder to every search path.
    while IFS= read -r -d '' file; do
        patchelf --force-rpath --set-rpath "\$ORIGIN/$(realpath -m --relative-to="${file%/*}" "$folder/lib")" "$file"
    done < <(find "$folder" -type f \( -path "*/bin/tomodesk*" -o -name '*.so' -o -name '*.so.*' \) -print0)
}
