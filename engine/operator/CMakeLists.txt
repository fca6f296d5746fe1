find_package(Eigen3 REQUIRED)
find_package(Threads REQUIRED)

tomodesk_layer(operator)
target_link_libraries(tomodesk_operator PUBLIC tomodesk_backend tomodesk_geometry PRIVATE Eigen3::Eigen Threads::Threads)
# The loop over a scan's redundancy weights runs at every change of the centre.
set_source_files_properties(fbp/view_weights.cpp PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
