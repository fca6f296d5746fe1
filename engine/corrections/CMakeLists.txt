find_package(hwy REQUIRED)

tomodesk_layer(corrections)
target_link_libraries(tomodesk_corrections PUBLIC tomodesk_backend tomodesk_io PRIVATE hwy::hwy)
# Memory bounds these loops, so AVX2 and the baseline are enough.
target_compile_definitions(tomodesk_corrections PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE|HWY_RVV)")
set_property(SOURCE stripes.cpp stuck_pixels.cpp PROPERTY COMPILE_OPTIONS -O3 -fno-trapping-math)
