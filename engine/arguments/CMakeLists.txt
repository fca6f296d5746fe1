find_package(CLI11 REQUIRED)

tomodesk_layer(arguments)
target_link_libraries(tomodesk_arguments PUBLIC tomodesk_job PRIVATE CLI11::CLI11)
# It runs once and briefly, and compiles several times faster unoptimised.
target_compile_options(tomodesk_arguments PRIVATE -O0 -U_FORTIFY_SOURCE)
