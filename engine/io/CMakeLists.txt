find_package(HighFive REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_package(simdutf REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKMetaIO ITKNrrdIO ITKNIFTI)

tomodesk_layer(io)
target_link_libraries(tomodesk_io PUBLIC tomodesk_core tomodesk_geometry)
target_link_libraries(tomodesk_io PRIVATE HighFive::HighFive PNG::PNG TIFF::TIFF ZLIB::ZLIB simdutf::simdutf)
# ITK's own parsers, without its image classes: those read whole files, and can't be stopped or silenced.
target_link_libraries(tomodesk_io PRIVATE ITKMetaIO ITKNrrdIO ITKniftiio)
target_include_directories(tomodesk_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
# At -O2 the conversion loops are not vectorised.
set_source_files_properties(bytes/samples.cpp PROPERTIES COMPILE_OPTIONS -O3)
