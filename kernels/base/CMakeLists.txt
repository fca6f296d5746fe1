tomodesk_layer(kernels_base)
target_link_libraries(tomodesk_kernels_base PUBLIC fmt::fmt TBB::tbb)
