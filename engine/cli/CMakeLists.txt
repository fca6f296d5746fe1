find_package(indicators REQUIRED)
find_package(nlohmann_json REQUIRED)

tomodesk_layer(cli)
target_link_libraries(tomodesk_cli PUBLIC tomodesk_job PRIVATE indicators::indicators nlohmann_json::nlohmann_json)

add_executable(tomodesk main.cpp)
target_link_libraries(tomodesk PRIVATE tomodesk_cli)
add_dependencies(programs tomodesk)

if(TOMODESK_MPI)
  # Only the header: the library is loaded when a launcher starts the program.
  find_path(TOMODESK_MPI_INCLUDE mpi.h PATHS $ENV{CONDA_PREFIX}/include REQUIRED)
  target_include_directories(tomodesk_cli SYSTEM PRIVATE ${TOMODESK_MPI_INCLUDE})
  target_link_libraries(tomodesk_cli PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(no_mpi_ranks.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(mpi_ranks.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
