find_package(indicators REQUIRED)
find_package(nlohmann_json REQUIRED)

tomodesk_layer(cli)
target_link_libraries(tomodesk_cli PUBLIC tomodesk_run tomodesk_arguments
  PRIVATE indicators::indicators nlohmann_json::nlohmann_json)

add_executable(tomodesk main.cpp)
target_link_libraries(tomodesk PRIVATE tomodesk_cli)

# The man page and the shells' completions.
add_executable(write-manual manual/main.cpp)
target_link_libraries(write-manual PRIVATE tomodesk_cli)
set_target_properties(write-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${share}/man/man1/tomodesk.1 COMMAND write-manual ${share} DEPENDS write-manual VERBATIM)
add_custom_target(manual ALL DEPENDS ${share}/man/man1/tomodesk.1)
add_dependencies(programs tomodesk manual)
file(GLOB sources manual/*.cpp)
set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS -O0 -U_FORTIFY_SOURCE)

set_target_properties(tomodesk PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS tomodesk DESTINATION bin COMPONENT programs)
install(DIRECTORY ${share}/ DESTINATION share COMPONENT programs)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/tomodesk COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/tomodesk COMPONENT programs)

if(TOMODESK_MPI)
  # Only the header: the library is loaded when a launcher starts the program.
  find_path(TOMODESK_MPI_INCLUDE mpi.h PATHS $ENV{CONDA_PREFIX}/include REQUIRED)
  target_include_directories(tomodesk_cli SYSTEM PRIVATE ${TOMODESK_MPI_INCLUDE})
  target_link_libraries(tomodesk_cli PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(no_mpi_ranks.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(mpi_ranks.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
