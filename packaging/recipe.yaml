# For make_conda.sh, which compiles in the project's environment, so that every package holds the tested binaries.
# It pins the host packages to that environment's versions, and their run exports become the dependencies.
package:
  name: tomodesk
  version: ${{ env.get("TOMODESK_VERSION") }}

source:
  path: ${{ env.get("TOMODESK_STAGE") }}
  target_directory: stage
  use_gitignore: false

build:
  script: cp -a stage/. "$PREFIX"
  dynamic_linking:
    overlinking_behavior: error
    missing_dso_allowlist: [ld-linux-x86-64.so.2, libc.so.6, libdl.so.2, libm.so.6, libpthread.so.0, librt.so.1]

requirements:
  host:
    - blosc
    - cairo
    - fmt
    - glib
    - hdf5
    - libgcc
    - libhwy
    - libitk-devel
    - libjpeg-turbo
    - liblzf
    - libopengl-devel
    - libpng
    - libstdcxx
    - libtiff
    - lz4-c
    - pango
    - pugixml
    - python
    - qt6-main
    - simdutf
    - tbb-devel
    - vtk-base
    - zlib
    - zstd
  run:
    - __glibc >=2.28
    - libgcc >=14
    - libstdcxx >=14
    - numpy >=2
    # These two are loaded while the programs run. Neither needs a driver to be installed.
    - hdf5plugin
    - libcufft >=12,<13

tests:
  - python:
      imports: [tomodesk]
      pip_check: false
  - script:
      - tomodesk simulate --detector 48x8 --output scan.json
      - tomodesk reconstruct scan.json --output volume.mha
      - tomodesk-gui --version

about:
  summary: A workbench for CT reconstruction, on the GPU or the CPU
