# What the fast code is held against: plain float64 loops in world space that share nothing with the kernels.
tomodesk_layer(reference)
target_link_libraries(tomodesk_reference PUBLIC tomodesk_operator)
target_compile_options(tomodesk_reference PRIVATE -O2)
