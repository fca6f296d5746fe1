#include "kernels/cuda/runtime/fft.hpp"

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
    TOMODESK_LOADED(cufftExecC2C);
#undef TOMODESK_LOADED
};

const Library& loaded() {
    static const Library library;
    return library;
}

template <class Kept, class... Arguments>
const Kept& findOrMake(std::map<std::pair<int, int>, Kept>& kept, std::pair<int, int> key, Arguments&&... arguments) {
    constexpr std::size_t mostKept = 8;
    if (kept.size() >= mostKept && !kept.contains(key)) kept.clear();
    return kept.try_emplace(key, std::forward<Arguments>(arguments)..., key.first, key.second).first->second;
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

FftPlan::FftPlan(const Device& device) : stream_(device.stream()), destroy_(loaded().cufftDestroy) {
    device.announceAcquisition();
    TOMODESK_CHECK(loaded().cufftCreate(&handle_));
}

// It delegates, so that a failure here destroys the handle.
FftPlan::FftPlan(const Device& device, cufftType type, int length, int rows) : FftPlan(device) {
    device.announceAcquisition();
    TOMODESK_CHECK(loaded().cufftSetAutoAllocation(handle_, 0));
    TOMODESK_CHECK(loaded().cufftMakePlan1d(handle_, length, type, rows, &workspaceBytes_));
    TOMODESK_CHECK(loaded().cufftSetStream(handle_, stream_));
}

FftPlan::~FftPlan() {
    cudaStreamSynchronize(stream_);
    destroy_(handle_);
}

void FftPlan::use(std::byte* workspace) const {
    TOMODESK_CHECK(loaded().cufftSetWorkArea(handle_, workspace));
}

RowTransform::RowTransform(const Device& device, int length, int rows)
    : forward_(device, CUFFT_R2C, length, rows), inverse_(device, CUFFT_C2R, length, rows) {
    workspace_ = device.allocate<std::byte>(std::max(forward_.workspaceBytes(), inverse_.workspaceBytes()));
    forward_.use(workspace_.get());
    inverse_.use(workspace_.get());
}

void RowTransform::forward(float* rows) const {
    TOMODESK_CHECK(loaded().cufftExecR2C(forward_.handle(), rows, reinterpret_cast<cufftComplex*>(rows)));
}

void RowTransform::inverse(float* rows) const {
    TOMODESK_CHECK(loaded().cufftExecC2R(inverse_.handle(), reinterpret_cast<cufftComplex*>(rows), rows));
}

const RowTransform& RowTransforms::get(const Device& device, int length, int rows) {
    return findOrMake(transforms_, {length, rows}, device);
}

void RowTransforms::transform(const Device& device, float2* values, int length, int rows) {
    const FftPlan& plan = findOrMake(complexPlans_, {length, rows}, device, CUFFT_C2C);
    // It may be as large as the rows, so it isn't kept.
    Buffer<std::byte> workspace;
    if (plan.workspaceBytes() > 0) {
        workspace = device.allocate<std::byte>(plan.workspaceBytes());
        plan.use(workspace.get());
    }
    TOMODESK_CHECK(loaded().cufftExecC2C(plan.handle(), values, values, CUFFT_FORWARD));
}

}  // namespace tomodesk::cuda
