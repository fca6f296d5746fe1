include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

tomodesk_layer(api)
target_include_directories(tomodesk_api PUBLIC include)
target_link_libraries(tomodesk_api PUBLIC tomodesk_run)

# libtomodesk.so holds the whole engine, and exports the public interface alone.
add_library(library SHARED $<TARGET_OBJECTS:tomodesk_api>)
target_link_libraries(library PRIVATE tomodesk_run)
target_link_options(library PRIVATE LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# conda's linker doesn't follow a library's run path to what that library needs.
get_target_property(dependency TBB::tbb LOCATION)
cmake_path(GET dependency PARENT_PATH dependencies)
target_link_options(library INTERFACE "LINKER:-rpath-link,${dependencies}")
target_compile_features(library PUBLIC cxx_std_20)
file(GLOB headers CONFIGURE_DEPENDS include/tomodesk/*.hpp)
target_sources(library PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
set_target_properties(library PROPERTIES
  OUTPUT_NAME tomodesk EXPORT_NAME tomodesk LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(tomodesk::tomodesk ALIAS library)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tomodesk)
install(TARGETS library EXPORT tomodesk LIBRARY COMPONENT development FILE_SET HEADERS COMPONENT development)
install(EXPORT tomodesk FILE tomodeskConfig.cmake NAMESPACE tomodesk:: DESTINATION ${package} COMPONENT development)
write_basic_package_version_file(tomodeskConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tomodeskConfigVersion.cmake DESTINATION ${package} COMPONENT development)
