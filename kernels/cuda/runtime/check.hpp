// The one place where calls of the CUDA runtime, of cuFFT and of kernels are checked.
#pragma once

#include <cuda_runtime.h>
#include <cufft.h>

#include <stdexcept>

namespace tomodesk::cuda {

class CudaError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Throws OutOfDeviceMemory or CudaError.
void check(cudaError_t status, const char* call, const char* file, int line);
void check(cufftResult status, const char* call, const char* file, int line);

}  // namespace tomodesk::cuda

#define TOMODESK_CHECK(call) ::tomodesk::cuda::check((call), #call, __FILE__, __LINE__)
