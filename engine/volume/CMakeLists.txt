find_package(Eigen3 REQUIRED)

tomodesk_layer(volume)
target_link_libraries(tomodesk_volume PUBLIC tomodesk_io tomodesk_operator PRIVATE tomodesk_kernels_cpu Eigen3::Eigen)
target_compile_options(tomodesk_volume PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)
