tomodesk_layer(core)
target_link_libraries(tomodesk_core PUBLIC fmt::fmt TBB::tbb)
