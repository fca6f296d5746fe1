// sums[64 outputs x slices] += weights[64 x 16 bins] data[16 x slices], by four warps. Hopper does it in one
// instruction for each 64 slices, straight from shared memory; other cards load the data into each warp.
#pragma once

#include "kernels/cuda/intrinsics.cuh"

namespace tomodesk::cuda {

/// Halves in shared memory, in panels of 64 slices with a row for each bin. A panel starts at a multiple of 1,024.
struct WindowData {
    static constexpr unsigned rowBytes = 128, alignment = 8 * rowBytes;

    unsigned firstRow, panelBytes;

    /// Where a row keeps its slices from 8 * `eight` on. The shuffle spreads eight rows over all banks.
    __device__ static unsigned at(unsigned row, unsigned eight) { return row + (eight ^ row / rowBytes % 8) * 16; }
};

/// Each thread calls it between its writes to such data and the barrier that follows them.
__device__ inline void publishWindowData() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/// A warp has 16 outputs. Its weights and each four of its sums are laid out as for `multiplyAdd`.
template <int Eights>
__device__ void multiplyWindow(float (&sums)[Eights][4], const unsigned (&weights)[4], WindowData data) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int first = 0; first < Eights; first += 8) {
        // In units of 16 bytes: the start, and the step to the second 8 bins; then the kind of shuffle.
        const unsigned start = data.firstRow / 16 + first / 8 * (data.panelBytes / 16);
        const unsigned long long descriptor = start | 1ull * WindowData::alignment / 16 << 32 | 1ull << 62;
#define TOMODESK_FOUR(k) \
    "+f"(sums[first + k][0]), "+f"(sums[first + k][1]), "+f"(sums[first + k][2]), "+f"(sums[first + k][3])
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
            "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1, 1, 1, 1;"
            : TOMODESK_FOUR(0), TOMODESK_FOUR(1), TOMODESK_FOUR(2), TOMODESK_FOUR(3), TOMODESK_FOUR(4),
              TOMODESK_FOUR(5), TOMODESK_FOUR(6), TOMODESK_FOUR(7)
            : "r"(weights[0]), "r"(weights[1]), "r"(weights[2]), "r"(weights[3]), "l"(descriptor)
            : "memory");
#undef TOMODESK_FOUR
    }
    // The wait can't be put off to the next window: the compiler would reuse the weights' registers meanwhile.
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
    // Else it might read the sums before the wait.
#pragma unroll
    for (int k = 0; k < 4 * Eights; ++k) asm volatile("" : "+f"(sums[k / 4][k % 4])::"memory");
#else
    const unsigned own = WindowData::at(data.firstRow + threadIdx.x % 16 * WindowData::rowBytes, threadIdx.x % 32 / 16);
#pragma unroll
    for (int k = 0; k < Eights; k += 2) {
        unsigned b[4];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                     : "r"((own ^ k % 8 * 16) + k / 8 * data.panelBytes)
                     : "memory");
        multiplyAdd(sums[k], weights, b[0], b[1]);
        multiplyAdd(sums[k + 1], weights, b[2], b[3]);
    }
#endif
}

}  // namespace tomodesk::cuda
