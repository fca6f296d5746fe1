find_package(hwy REQUIRED)

tomodesk_layer(kernels_cpu)
target_link_libraries(tomodesk_kernels_cpu PUBLIC tomodesk_kernels_shared hwy::hwy)
target_compile_options(tomodesk_kernels_cpu PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)
# Leaves AVX-512, AVX2, SSE4 and the baseline. The kernels need no newer instructions, and vectors of a fixed size.
target_compile_definitions(tomodesk_kernels_cpu PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE|HWY_RVV)")
# These leave their loops to the compiler, which at -O2 neither lifts their conditions out nor vectorises them.
set_property(SOURCE frame_steps.cpp phase_retrieval.cpp pointwise.cpp PROPERTY COMPILE_OPTIONS -O3)
