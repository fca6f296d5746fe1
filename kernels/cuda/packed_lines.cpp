#include "kernels/cuda/packed_lines.hpp"

#include <array>
#include <limits>

#include "kernels/base/errors.hpp"

namespace tomodesk::cuda::banded {

BulkCopies BulkCopies::of(const Device& device, const Packed& packed) {
    BulkCopies copies{};
    if (device.properties().major != 9) return copies;
    // The runtime lacks it, and to link the driver would keep the program from starting without one.
    static const auto encode = [] {
        constexpr unsigned sinceVersion = 12000;
        void* function = nullptr;
        TOMODESK_CHECK(
            cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, sinceVersion, cudaEnableDefault));
        require(function != nullptr, "the driver describes bulk copies");
        return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
    }();
    // A kernel asks only for lines that exist, so those of all groups need no bound.
    const cuuint64_t eights = packed.eights, bins = packed.bins, anyLines = std::numeric_limits<int>::max();
    const std::array<cuuint64_t, 3> extents{8 * eights, bins, anyLines};
    const std::array<cuuint64_t, 2> strides{eights * sizeof(uint4), bins * eights * sizeof(uint4)};
    const std::array<cuuint32_t, 3> dense{1, 1, 1};
    for (int size = 0; size < sizes; ++size) {
        const std::array<cuuint32_t, 3> box{64, static_cast<cuuint32_t>((size + 1) * step), 1};
        const CUresult status =
            encode(&copies.ofSize[size], CU_TENSOR_MAP_DATA_TYPE_FLOAT16, extents.size(), packed.words, extents.data(),
                   strides.data(), box.data(), dense.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                   CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
        require(status == CUDA_SUCCESS, "the lines suit bulk copies");
    }
    return copies;
}

}  // namespace tomodesk::cuda::banded
