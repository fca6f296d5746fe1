find_package(HighFive REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_package(simdutf REQUIRED)
find_package(pugixml REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKMetaIO ITKNrrdIO ITKNIFTI ITKGDCM ITKIOMRC ITKIOJPEG2000 ITKIOVTK ITKIOGIPL MGHIO)
find_package(JPEG REQUIRED)

tomodesk_layer(io)
target_link_libraries(tomodesk_io PUBLIC tomodesk_core tomodesk_geometry)
target_link_libraries(tomodesk_io PRIVATE HighFive::HighFive PNG::PNG TIFF::TIFF ZLIB::ZLIB simdutf::simdutf)
target_link_libraries(tomodesk_io PRIVATE pugixml::pugixml ${CMAKE_DL_LIBS})
find_path(TOMODESK_HDF5_PLUGINS libh5bshuf.so PATH_SUFFIXES lib/python3.12/site-packages/hdf5plugin/plugins
  PATHS $ENV{CONDA_PREFIX} DOC "The folder of HDF5's compression plug-ins" REQUIRED)
# From HDF5's own library, so that packages find them wherever they are installed.
find_library(TOMODESK_HDF5_LIBRARY hdf5 REQUIRED)
cmake_path(GET TOMODESK_HDF5_LIBRARY PARENT_PATH libraries)
file(RELATIVE_PATH plugins ${libraries} ${TOMODESK_HDF5_PLUGINS})
set_property(SOURCE formats/hdf5/hdf5_library.cpp PROPERTY COMPILE_DEFINITIONS TOMODESK_HDF5_PLUGINS="${plugins}")
# Mostly ITK's own parsers, without its image classes: those read whole files, and can't be stopped or silenced.
target_link_libraries(tomodesk_io PRIVATE ITKMetaIO ITKNrrdIO ITKniftiio)
target_link_libraries(tomodesk_io PRIVATE ${ITKGDCM_LIBRARIES} ITKIOMRC ITKIOJPEG2000 ITKIOVTK ITKIOGIPL MGHIO JPEG::JPEG)
# The compressors of Zarr's and h5py's chunks.
foreach(codec blosc lz4 lzf zstd)
  find_library(TOMODESK_${codec}_LIBRARY ${codec} REQUIRED)
  target_link_libraries(tomodesk_io PRIVATE ${TOMODESK_${codec}_LIBRARY})
endforeach()
target_include_directories(tomodesk_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
# At -O2 the conversion loops are not vectorised.
set_source_files_properties(bytes/samples.cpp formats/hdf5/hdf5_chunks.cpp formats/images/image_color.cpp
  formats/images/image_stack.cpp PROPERTIES COMPILE_OPTIONS -O3)

set_property(SOURCE bytes/stored_voxels.cpp writers/reduction.cpp PROPERTY COMPILE_OPTIONS -O3 -fno-trapping-math)

target_link_libraries(tomodesk_io PRIVATE nlohmann_json::nlohmann_json)
set_property(SOURCE writers/volume_header.cpp PROPERTY COMPILE_DEFINITIONS TOMODESK_VERSION="${PROJECT_VERSION}")
# Their work is metadata, and they compile several times faster unoptimised.
set_property(SOURCE formats/volume_formats.cpp formats/images/itk_images.cpp writers/volume_header.cpp writers/zarr_writer.cpp
  writers/dicom_writer.cpp PROPERTY COMPILE_OPTIONS -O0 -U_FORTIFY_SOURCE)
