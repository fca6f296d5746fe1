#pragma once

#include <map>
#include <string>
#include <utility>

#include "kernels/cuda/runtime/device.hpp"

namespace tomodesk::cuda {

/// Why cuFFT can't be loaded, or nothing if it can.
std::string whyNoFft();

/// One of cuFFT's plans, on the device's stream.
class FftPlan {
public:
    /// It can't run until it has a workspace.
    FftPlan(const Device& device, cufftType type, int length, int rows);
    ~FftPlan();
    FftPlan(const FftPlan&) = delete;
    FftPlan& operator=(const FftPlan&) = delete;

    Index workspaceBytes() const { return static_cast<Index>(workspaceBytes_); }
    /// For its next runs.
    void use(std::byte* workspace) const;
    cufftHandle handle() const { return handle_; }

private:
    explicit FftPlan(const Device& device);

    cudaStream_t stream_;
    cufftResult (*destroy_)(cufftHandle);
    cufftHandle handle_ = 0;
    std::size_t workspaceBytes_ = 0;
};

/// Transforms `rows` rows of `length` floats in place, on the device's stream. Rows are length + 2 floats apart.
class RowTransform {
public:
    RowTransform(const Device& device, int length, int rows);

    void forward(float* rows) const;
    /// Doesn't divide by the length.
    void inverse(float* rows) const;

private:
    Buffer<std::byte> workspace_;
    FftPlan forward_, inverse_;
};

/// Keeps the transforms that a job uses, since planning takes longer than a preview.
class RowTransforms {
public:
    const RowTransform& get(const Device& device, int length, int rows);
    /// The forward transform of dense complex rows, in place.
    void transform(const Device& device, float2* values, int length, int rows);

private:
    std::map<std::pair<int, int>, RowTransform> transforms_;
    std::map<std::pair<int, int>, FftPlan> complexPlans_;
};

}  // namespace tomodesk::cuda
