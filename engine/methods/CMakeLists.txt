find_package(Eigen3 REQUIRED)

tomodesk_layer(methods)
target_link_libraries(tomodesk_methods PUBLIC tomodesk_operator PRIVATE tomodesk_io Eigen3::Eigen)
