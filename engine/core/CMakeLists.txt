tomodesk_layer(core)
target_link_libraries(tomodesk_core PUBLIC tomodesk_kernels_shared fmt::fmt TBB::tbb)
