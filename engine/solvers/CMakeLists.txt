find_package(Eigen3 REQUIRED)

tomodesk_layer(solvers)
target_link_libraries(tomodesk_solvers PUBLIC tomodesk_operator PRIVATE Eigen3::Eigen)
