#include "kernels/cuda/fft.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

namespace tomodesk::cuda {
namespace {

/// cuFFT is 270 MiB, so it is loaded only when a GPU is used.
struct Library {
    static void* open() {
        void* library = dlopen(fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR).c_str(), RTLD_LAZY);
        if (library == nullptr) throw CudaError(fmt::format("cuFFT can't be loaded: {}", dlerror()));
        return library;
    }

    template <class Function>
    Function* find(const char* name) const {
        void* function = dlsym(library, name);
        if (function == nullptr) throw CudaError(fmt::format("cuFFT has no function {}", name));
        return reinterpret_cast<Function*>(function);
    }

    void* library = open();
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define TOMODESK_LOADED(name) decltype(::name)* name = find<decltype(::name)>(#name)
    TOMODESK_LOADED(cufftCreate);
    TOMODESK_LOADED(cufftDestroy);
    TOMODESK_LOADED(cufftSetAutoAllocation);
    TOMODESK_LOADED(cufftMakePlan1d);
    TOMODESK_LOADED(cufftSetWorkArea);
    TOMODESK_LOADED(cufftSetStream);
    TOMODESK_LOADED(cufftExecR2C);
    TOMODESK_LOADED(cufftExecC2R);
#undef TOMODESK_LOADED
};

const Library& loaded() {
    static const Library library;
    return library;
}

}  // namespace

std::string whyNoFft() {
    try {
        loaded();
        return {};
    } catch (const CudaError& error) {
        return error.what();
    }
}

RowTransform::Plan::Plan(const Device& device) : stream_(device.stream()), destroy_(loaded().cufftDestroy) {
    device.announceAcquisition();
    TOMODESK_CHECK(loaded().cufftCreate(&handle_));
}

RowTransform::Plan::~Plan() {
    cudaStreamSynchronize(stream_);
    destroy_(handle_);
}

RowTransform::RowTransform(const Device& device, int length, int rows) : forward_(device), inverse_(device) {
    std::size_t workspaceBytes = 0;
    for (const auto& [plan, type] : {std::pair{forward_.handle(), CUFFT_R2C}, {inverse_.handle(), CUFFT_C2R}}) {
        std::size_t bytes = 0;
        device.announceAcquisition();
        TOMODESK_CHECK(loaded().cufftSetAutoAllocation(plan, 0));
        TOMODESK_CHECK(loaded().cufftMakePlan1d(plan, length, type, rows, &bytes));
        TOMODESK_CHECK(loaded().cufftSetStream(plan, device.stream()));
        workspaceBytes = std::max(workspaceBytes, bytes);
    }
    workspace_ = device.allocate<std::byte>(static_cast<Index>(workspaceBytes));
    for (const Plan* plan : {&forward_, &inverse_})
        TOMODESK_CHECK(loaded().cufftSetWorkArea(plan->handle(), workspace_.get()));
}

void RowTransform::forward(float* rows) const {
    TOMODESK_CHECK(loaded().cufftExecR2C(forward_.handle(), rows, reinterpret_cast<cufftComplex*>(rows)));
}

void RowTransform::inverse(float* rows) const {
    TOMODESK_CHECK(loaded().cufftExecC2R(inverse_.handle(), reinterpret_cast<cufftComplex*>(rows), rows));
}

const RowTransform& RowTransforms::get(const Device& device, int length, int rows) {
    constexpr std::size_t mostKept = 8;
    const std::pair key{length, rows};
    if (transforms_.size() >= mostKept && !transforms_.contains(key)) transforms_.clear();
    return transforms_.try_emplace(key, device, length, rows).first->second;
}

}  // namespace tomodesk::cuda
