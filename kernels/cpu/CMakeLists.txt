find_package(Eigen3 REQUIRED)
find_package(hwy REQUIRED)

tomodesk_layer(kernels_cpu)
target_link_libraries(tomodesk_kernels_cpu PUBLIC tomodesk_core hwy::hwy PRIVATE Eigen3::Eigen)
target_compile_options(tomodesk_kernels_cpu PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)
# Without this, every complex product in the FFT checks for infinities.
set_source_files_properties(row_filter.cpp PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>")
