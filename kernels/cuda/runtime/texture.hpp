#pragma once

#include "kernels/base/block.hpp"
#include "kernels/cuda/runtime/device.hpp"

namespace tomodesk::cuda {

/// A texture object that reads zero outside its data. It doesn't interpolate: the hardware's 8-bit weights would be
/// too coarse even for `fast`.
class Texture {
public:
    Texture(const Device& device, const cudaResourceDesc& resource);
    /// Waits for the kernels that may read it.
    ~Texture();
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;

    cudaTextureObject_t handle() const { return handle_; }

private:
    cudaStream_t stream_;
    cudaTextureObject_t handle_ = 0;
};

/// Layers of floats, with their texture.
class LayeredTexture {
public:
    LayeredTexture(const Device& device, Shape shape);

    Shape shape() const { return shape_; }
    cudaTextureObject_t handle() const { return texture_.handle(); }
    /// Replaces the first `layers` from dense device memory.
    void fill(const Device& device, float* values, Index layers);

private:
    Shape shape_;
    Owned<cudaArray_t, cudaFreeArray> array_;
    Texture texture_;
};

}  // namespace tomodesk::cuda
