find_package(nlohmann_json REQUIRED)

tomodesk_layer(job)
target_link_libraries(tomodesk_job PUBLIC tomodesk_methods tomodesk_corrections tomodesk_volume
  PRIVATE nlohmann_json::nlohmann_json)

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

set_property(SOURCE job.cpp PROPERTY COMPILE_DEFINITIONS TOMODESK_VERSION="${PROJECT_VERSION}")
set_property(SOURCE job_file.cpp PROPERTY COMPILE_OPTIONS -O0 -U_FORTIFY_SOURCE)
