#include "kernels/cuda/runtime/texture.hpp"

namespace tomodesk::cuda {
namespace {

cudaExtent extentOf(Shape shape) {
    return make_cudaExtent(shape.columns, shape.rows, shape.planes);
}

cudaArray_t allocateLayers(const Device& device, Shape shape) {
    device.announceAcquisition();
    const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
    cudaArray_t array = nullptr;
    TOMODESK_CHECK(cudaMalloc3DArray(&array, &format, extentOf(shape), cudaArrayLayered));
    return array;
}

cudaResourceDesc resourceOf(cudaArray_t array) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    return resource;
}

}  // namespace

Texture::Texture(const Device& device, const cudaResourceDesc& resource) : stream_(device.stream()) {
    device.announceAcquisition();
    cudaTextureDesc sampling{};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeBorder;
    sampling.filterMode = cudaFilterModePoint;
    TOMODESK_CHECK(cudaCreateTextureObject(&handle_, &resource, &sampling, nullptr));
}

Texture::~Texture() {
    cudaStreamSynchronize(stream_);
    cudaDestroyTextureObject(handle_);
}

LayeredTexture::LayeredTexture(const Device& device, Shape shape)
    : shape_(shape), array_(allocateLayers(device, shape)), texture_(device, resourceOf(array_.get())) {}

void LayeredTexture::fill(const Device& device, float* values, Index layers) {
    cudaMemcpy3DParms copy{};
    copy.extent = extentOf({shape_.columns, shape_.rows, layers});
    copy.srcPtr = {values, copy.extent.width * sizeof(float), copy.extent.width, copy.extent.height};
    copy.dstArray = array_.get();
    copy.kind = cudaMemcpyDeviceToDevice;
    TOMODESK_CHECK(cudaMemcpy3DAsync(&copy, device.stream()));
}

}  // namespace tomodesk::cuda
