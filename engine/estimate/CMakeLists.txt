find_package(Eigen3 REQUIRED)

tomodesk_layer(estimate)
target_link_libraries(tomodesk_estimate PUBLIC tomodesk_job tomodesk_align PRIVATE Eigen3::Eigen)
set_property(SOURCE metal/flattening.cpp metal/metal_mending.cpp PROPERTY COMPILE_OPTIONS -O3 -fopenmp-simd -fno-trapping-math)
