find_package(Eigen3 REQUIRED)
tomodesk_layer(align)
target_link_libraries(tomodesk_align PUBLIC tomodesk_operator PRIVATE Eigen3::Eigen)
target_compile_options(tomodesk_align PRIVATE -O3 -fopenmp-simd)
