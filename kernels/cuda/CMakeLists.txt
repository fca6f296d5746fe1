find_package(Eigen3 REQUIRED)

tomodesk_layer(kernels_cuda)
# cuFFT is loaded on first use, so that runs on the CPU need neither it nor a driver.
target_link_libraries(tomodesk_kernels_cuda PUBLIC tomodesk_kernels_shared CUDA::cudart_static PRIVATE Eigen3::Eigen ${CMAKE_DL_LIBS})
target_compile_options(tomodesk_kernels_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--Werror=all-warnings;-Xcompiler=-Wall,-Wextra>")
