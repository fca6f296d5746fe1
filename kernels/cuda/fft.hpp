#pragma once

#include <map>
#include <string>
#include <utility>

#include "kernels/cuda/device.hpp"

namespace tomodesk::cuda {

/// Why cuFFT can't be loaded, or nothing if it can.
std::string whyNoFft();

/// Transforms `rows` rows of `length` floats in place, on the device's stream. Rows are length + 2 floats apart.
class RowTransform {
public:
    RowTransform(const Device& device, int length, int rows);

    void forward(float* rows) const;
    /// Doesn't divide by the length.
    void inverse(float* rows) const;

private:
    class Plan {
    public:
        explicit Plan(const Device& device);
        ~Plan();
        Plan(const Plan&) = delete;
        Plan& operator=(const Plan&) = delete;

        cufftHandle handle() const { return handle_; }

    private:
        cudaStream_t stream_;
        cufftResult (*destroy_)(cufftHandle);
        cufftHandle handle_ = 0;
    };

    Buffer<std::byte> workspace_;
    Plan forward_, inverse_;
};

/// Keeps the transforms that a job uses, since planning takes longer than a preview.
class RowTransforms {
public:
    const RowTransform& get(const Device& device, int length, int rows);

private:
    std::map<std::pair<int, int>, RowTransform> transforms_;
};

}  // namespace tomodesk::cuda
