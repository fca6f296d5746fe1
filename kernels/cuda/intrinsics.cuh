// The instructions that CUDA C++ has no name for, with what stands in for them on sm_75.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace tomodesk::cuda {

/// Adding it to a number from 0 to itself, and rounding down, leaves the floor in the low bits.
constexpr float wholeNumbers = 0x1p23f;
/// The same for a number of either sign, up to 2^22.
constexpr float signedWholeNumbers = 1.5f * wholeNumbers;

/// To one unit in the last place, in one instruction.
__device__ inline float reciprocal(float value) {
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
    return result;
}

/// Keeps the compiler from working a pointer out anew, in 64 bits, for each load that is relative to it.
__device__ inline const float* settled(const float* pointer) {
    asm("" : "+l"(pointer));
    return pointer;
}

/// Keeps a value in a register, where the compiler would work it out again in every turn of a loop.
__device__ inline unsigned settled(unsigned value) {
    return __shfl_sync(0xffffffff, value, threadIdx.x);
}

__device__ inline char* dynamicShared() {
    extern __shared__ __align__(16) char memory[];
    return memory;
}

__device__ inline unsigned sharedAddress(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// The word at a `sharedAddress`, which a kernel can compute in fewer instructions than a pointer.
__device__ inline unsigned loadShared(unsigned address) {
    return *static_cast<const unsigned*>(__cvta_shared_to_generic(address));
}

/// Starts copying 16 bytes into shared memory, or zeros if not `valid`.
__device__ inline void copyAsync(unsigned to, const void* from, bool valid) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(valid ? 16 : 0) : "memory");
#else
    *static_cast<uint4*>(__cvta_shared_to_generic(to)) = valid ? *static_cast<const uint4*>(from) : uint4{};
#endif
}

/// The same for 4 bytes.
__device__ inline void copyWordAsync(unsigned to, const void* from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
#else
    *static_cast<unsigned*>(__cvta_shared_to_generic(to)) = *static_cast<const unsigned*>(from);
#endif
}

__device__ inline void waitForCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// max(a * b + c, 0)
__device__ inline half2 positivePart(half2 a, half2 b, half2 c) {
#if __CUDA_ARCH__ >= 800
    return __hfma2_relu(a, b, c);
#else
    return __hmax2(__hfma2(a, b, c), __float2half2_rn(0));
#endif
}

/// sum[16 x 8] += a[16 x 8] b[8 x 8] over a warp, in the fragments of PTX's mma.m16n8k8.
__device__ inline void multiplyAdd(float (&sum)[4], unsigned a0, unsigned a1, unsigned b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a0), "r"(a1), "r"(b));
}

/// The same for a[16 x 16] b[16 x 8], as in mma.m16n8k16.
__device__ inline void multiplyAdd(float (&sum)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
    multiplyAdd(sum, a[0], a[1], b0);
    multiplyAdd(sum, a[2], a[3], b1);
#endif
}

/// Texels (x, y + 1), (x + 1, y + 1), (x + 1, y) and (x, y) of a layer, in one fetch.
__device__ inline float4 gatherLayer(cudaTextureObject_t texture, float x, float y, int layer) {
    float4 taps;
    asm("tld4.r.a2d.v4.f32.f32 {%0,%1,%2,%3}, [%4, {%5,%6,%7,%7}];"
        : "=f"(taps.x), "=f"(taps.y), "=f"(taps.z), "=f"(taps.w)
        : "l"(texture), "r"(layer), "f"(x + 1), "f"(y + 1));
    return taps;
}

}  // namespace tomodesk::cuda
