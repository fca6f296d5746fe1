# Sourced by ./run: installs and enters the conda-forge environment of environment.yml.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tomodesk
prefix=${TOMODESK_ENV:-$cache/env}

# Prints the path of micromamba, mamba or conda, installing the first if there is none.
find_installer() {
    local name
    for name in micromamba mamba conda "$cache/installer/bin/micromamba"; do
        command -v "$name" && return
    done
    {
        echo "Installing micromamba into $cache/installer"
        python3 -m pip install --quiet --upgrade --target "$cache/rattler" py-rattler &&
            PYTHONPATH=$cache/rattler python3 "$root/packaging/install_micromamba.py" "$cache/installer"
    } >&2 || {
        echo "run: install micromamba, mamba or conda, or python3 with pip, and try again" >&2
        return 1
    }
    echo "$cache/installer/bin/micromamba"
}

install_environment() {
    local recipe=$root/packaging/environment.yml installer packages verb=create
    cmp -s "$recipe" "$prefix/installed-from.yml" && return
    installer=$(find_installer)
    [[ -d $prefix/conda-meta ]] && verb=install
    # Named packages, because the three installers don't agree on how to update from a file.
    mapfile -t packages < <(sed -n '/^dependencies:/,$s/^ *- //p' "$recipe")
    echo "Installing compilers and libraries (5 GB, once) into $prefix" >&2
    "$installer" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
    cp "$recipe" "$prefix/installed-from.yml"
}

# Not conda's activation, whose compiler flags would override the project's.
enter_environment() {
    export PATH=$prefix/bin:$PATH CONDA_PREFIX=$prefix
    export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
    export CUDACXX=$prefix/bin/nvcc CUDAHOSTCXX=$prefix/bin/$CXX
    export CMAKE_PREFIX_PATH=$prefix:$prefix/targets/x86_64-linux
    export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}

# The window's tests draw through Xvfb and Mesa, which come from the system.
install_virtual_display() {
    local packages=(xvfb xauth libgl1-mesa-dri libglx-mesa0) as_root=()
    command -v xvfb-run >/dev/null && command -v xauth >/dev/null && return
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${packages[*]} for the window's tests" >&2
    "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq "${packages[@]}" >/dev/null || {
        echo "run: install Xvfb, xauth and Mesa's OpenGL drivers with your package manager, and try again" >&2
        return 1
    }
}
