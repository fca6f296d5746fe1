// sums[64 outputs x slices] += weights[64 x 16 bins] data[16 x slices], by four warps. Hopper does it in one
// instruction, straight from shared memory; other cards load the data into each warp.
#pragma once

#include "kernels/cuda/intrinsics.cuh"

namespace tomodesk::cuda::banded {

/// Halves in shared memory, in panels of 64 slices with a row for each bin. A panel starts at a multiple of 1,024.
struct WindowData {
    static constexpr unsigned rowBytes = 128, alignment = 8 * rowBytes;

    unsigned firstRow, panelBytes;

    /// Where a row keeps its slices from 8 * `eight` on. The shuffle spreads eight rows over all banks.
    __device__ static unsigned at(unsigned row, unsigned eight) { return row + (eight ^ row / rowBytes % 8) * 16; }
};

/// A warp has 16 outputs, whose weights are laid out as for `multiplyAdd`. A thread's are those of its first output and
/// of its second on two neighbouring bins, and then the same 8 bins further on.
struct Weights {
    unsigned pairs[4];
};

struct Window {
    Weights weights;
    WindowData data;
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

constexpr bool onHopper = true;
/// How many windows are best multiplied at once. The wait for the tensor cores is about as long for those as for one.
constexpr int windowsAtOnce = 4;

template <int Eights>
__device__ void startWindow(float (&sums)[Eights][4], const Window& window) {
    // In units of 16 bytes: the start, the step to the second panel and to the second 8 bins; then the kind of shuffle.
    const unsigned places = window.data.firstRow / 16 + (window.data.panelBytes / 16 << 16);
    const unsigned long long descriptor = places | 1ull * WindowData::alignment / 16 << 32 | 1ull << 62;
    const auto& [w0, w1, w2, w3] = window.weights.pairs;
#define TOMODESK_FOUR(k) "+f"(sums[k][0]), "+f"(sums[k][1]), "+f"(sums[k][2]), "+f"(sums[k][3])
#define TOMODESK_PANEL(k)                                                                                     \
    TOMODESK_FOUR(k), TOMODESK_FOUR(k + 1), TOMODESK_FOUR(k + 2), TOMODESK_FOUR(k + 3), TOMODESK_FOUR(k + 4), \
        TOMODESK_FOUR(k + 5), TOMODESK_FOUR(k + 6), TOMODESK_FOUR(k + 7)
#define TOMODESK_FIRST_PANEL                                                                                          \
    "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%" \
    "30,%31"
    if constexpr (Eights == 8)
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" TOMODESK_FIRST_PANEL
                     "}, {%32,%33,%34,%35}, %36, 1, 1, 1, 1;"
                     : TOMODESK_PANEL(0)
                     : "r"(w0), "r"(w1), "r"(w2), "r"(w3), "l"(descriptor));
    else
        asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" TOMODESK_FIRST_PANEL
                     ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,"
                     "%56,%57,%58,%59,%60,%61,%62,%63}, {%64,%65,%66,%67}, %68, 1, 1, 1, 1;"
                     : TOMODESK_PANEL(0), TOMODESK_PANEL(8)
                     : "r"(w0), "r"(w1), "r"(w2), "r"(w3), "l"(descriptor));
#undef TOMODESK_FIRST_PANEL
#undef TOMODESK_PANEL
#undef TOMODESK_FOUR
}

/// Adds windowAt(0) to windowAt(Count - 1).
template <int Count, int Eights, class WindowAt>
__device__ void multiplyWindows(float (&sums)[Eights][4], WindowAt windowAt) {
    Window windows[Count];
#pragma unroll
    for (int k = 0; k < Count; ++k) windows[k] = windowAt(k);
    // Else the compiler might work the weights out after the fence.
#pragma unroll
    for (int k = 0; k < 4 * Count; ++k) asm volatile("" : "+r"(windows[k / 4].weights.pairs[k % 4]));
    asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll
    for (const Window& window : windows) startWindow(sums, window);
    // The wait can't be put off to the next call: the compiler would reuse the weights' registers meanwhile.
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
    // Else it might read the sums before the wait.
#pragma unroll
    for (int k = 0; k < 4 * Eights; ++k) asm volatile("" : "+f"(sums[k / 4][k % 4])::"memory");
}

#else

constexpr bool onHopper = false;
constexpr int windowsAtOnce = 1;

/// Each four of the sums are laid out as for `multiplyAdd`.
template <int Count, int Eights, class WindowAt>
__device__ void multiplyWindows(float (&sums)[Eights][4], WindowAt windowAt) {
    static_assert(Count == 1);
    const auto [weights, data] = windowAt(0);
    const unsigned own = WindowData::at(data.firstRow + threadIdx.x % 16 * WindowData::rowBytes, threadIdx.x % 32 / 16);
#pragma unroll
    for (int k = 0; k < Eights; k += 2) {
        unsigned b[4];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                     : "r"((own ^ k % 8 * 16) + k / 8 * data.panelBytes)
                     : "memory");
        multiplyAdd(sums[k], weights.pairs, b[0], b[1]);
        multiplyAdd(sums[k + 1], weights.pairs, b[2], b[3]);
    }
}

#endif

}  // namespace tomodesk::cuda::banded
