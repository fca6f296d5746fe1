#include "kernels/cuda/runtime/check.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "kernels/base/errors.hpp"

namespace tomodesk::cuda {
namespace {

[[noreturn]] void fail(const std::string& what, bool outOfMemory, const char* call, const char* file, int line) {
    const std::string message =
        fmt::format("{} (from {} at {}:{})", what, call, std::filesystem::path(file).filename().string(), line);
    if (outOfMemory) throw OutOfDeviceMemory(message);
    throw CudaError(message);
}

/// Faults inside a kernel, after which every call in this process fails.
bool poisonsContext(cudaError_t status) {
    switch (status) {
        case cudaErrorIllegalAddress:
        case cudaErrorLaunchTimeout:
        case cudaErrorAssert:
        case cudaErrorHardwareStackError:
        case cudaErrorIllegalInstruction:
        case cudaErrorMisalignedAddress:
        case cudaErrorInvalidAddressSpace:
        case cudaErrorInvalidPc:
        case cudaErrorLaunchFailure:
        case cudaErrorECCUncorrectable:
            return true;
        default:
            return false;
    }
}

}  // namespace

void check(cudaError_t status, const char* call, const char* file, int line) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // so that the next call doesn't report it again
    const char* advice = poisonsContext(status)
                             ? ". The GPU can't be used again until the program restarts: save the job, or use the CPU"
                             : "";
    fail(fmt::format("CUDA: {}{}", cudaGetErrorString(status), advice), status == cudaErrorMemoryAllocation, call, file,
         line);
}

void check(cufftResult status, const char* call, const char* file, int line) {
    if (status == CUFFT_SUCCESS) return;
    fail(
        status == CUFFT_ALLOC_FAILED ? "cuFFT: out of memory" : fmt::format("cuFFT: error {}", fmt::underlying(status)),
        status == CUFFT_ALLOC_FAILED, call, file, line);
}

}  // namespace tomodesk::cuda
