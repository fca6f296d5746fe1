find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)

tomodesk_layer(job)
target_link_libraries(tomodesk_job
  PUBLIC tomodesk_align tomodesk_solvers tomodesk_operator tomodesk_prepare tomodesk_io
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)

# The phantoms are compiled in, so that the programs need no files beside them.
file(GLOB phantoms CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/phantoms/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${phantoms})
set(entries "")
foreach(phantom ${phantoms})
  cmake_path(GET phantom STEM name)
  file(READ ${phantom} description)
  string(APPEND entries "{\"${name}\", R\"json(${description})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/phantoms.inc CONTENT "@entries@" @ONLY)
target_include_directories(tomodesk_job PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

set_property(SOURCE options/arguments.cpp PROPERTY COMPILE_DEFINITIONS TOMODESK_VERSION="${PROJECT_VERSION}")
# These run once and briefly, and compile several times faster unoptimised.
file(GLOB sections options/table/*.cpp)
set_property(SOURCE options/arguments.cpp run/checkpoint_folder.cpp job_file.cpp options/option_table.cpp ${sections} PROPERTY COMPILE_OPTIONS -O0 -U_FORTIFY_SOURCE)
