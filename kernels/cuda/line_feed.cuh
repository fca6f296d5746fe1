// How the lines of a banded product reach shared memory: in stages, of which some are copied while one is multiplied.
#pragma once

#include <cstdint>

#include "kernels/cuda/packed_lines.hpp"
#include "kernels/cuda/window_product.cuh"

namespace tomodesk::cuda::banded {

/// A patch is 8 runs of 8 outputs. A thread has one place in two of those runs.
constexpr int windowBins = 16, patchOutputs = 64, patches = 4, warps = 4 * patches, threads = 32 * warps;

/// The bins that some outputs touch in one line lie strictly between these.
struct Reach {
    float low, high;
};

/// None if last < first.
struct Bins {
    int first, last;

    /// Those past the end of the line are zero, and a window may hang over into them.
    __device__ static Bins within(Reach reach, int count) {
        const int first = __float2int_rd(clamped<float>(reach.low, -1, count)) + 1;
        return {first, first < count ? __float2int_ru(clamped<float>(reach.high, -1, count + windowBins)) - 1 : -1};
    }
};

/// How a block keeps its lines in shared memory.
struct Staging {
    static constexpr int mostStages = 8;

    int linesPerStage;  ///< 1, 2, 4 or 8
    /// Of a line, a whole number of windows. A block that reaches further makes several passes.
    int bins;
    /// At least 2.
    int stages = 2;

    __device__ unsigned panelBytes() const { return bins * WindowData::rowBytes; }
    __device__ unsigned lineBytes(int eights) const { return eights / 8 * panelBytes(); }

    /// For a block that reaches `widest` bins, with `room` bytes for its lines.
    __device__ static Staging of(int widest, int eights, unsigned room) {
        const int mostBins = room / (2 * Staging{1, windowBins}.lineBytes(eights)) * windowBins;
        Staging staging{onHopper ? windowsAtOnce : 8,
                        min(max(widest + windowBins - 1, windowBins) / windowBins * windowBins, mostBins)};
        while (staging.linesPerStage * staging.bins > mostBins) staging.linesPerStage /= 2;
        if (onHopper) staging.stages = min(room / (staging.linesPerStage * staging.lineBytes(eights)), mostStages);
        return staging;
    }
};

/// What a feed keeps in shared memory before its lines.
struct FeedPlan {
    /// By the whole block, in each line.
    Bins reached[mostLines];
    /// On Hopper, two for each stage's place.
    std::uint64_t barriers[2 * Staging::mostStages];
};

/// One pass over the lines of a group, for the bins from `skipped` into the block's reach.
struct FeedTask {
    const Packed& packed;
    const BulkCopies& copies;
    FeedPlan& plan;
    unsigned firstSlot;
    Staging staging;
    int group, skipped;

    __device__ Bins binsOf(int line) const {
        const Bins reached = plan.reached[line];
        return {reached.first + skipped, min(reached.last, reached.first + skipped + staging.bins - 1)};
    }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// The whole block makes a feed. Each warp then calls `await`, with the first line, and `release` for each stage.
///
/// The copy engine fills a ring of stages, so that no warp waits for another unless it is far ahead. The patches then
/// drift apart, and the tensor cores work for one while the others find their weights.
template <int Eights>
class LineFeed : FeedTask {
public:
    __device__ explicit LineFeed(const FeedTask& task)
        : FeedTask(task), barriers_(settled(sharedAddress(plan.barriers))) {
        __syncthreads();
        if (const int place = threadIdx.x; place < staging.stages) {
            startBarrier(filled(place), staging.linesPerStage);
            startBarrier(emptied(place), warps);
        }
        // The copy engine and the tensor cores don't see plain writes before this.
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncthreads();
        if (const int warp = threadIdx.x / 32; warp < lead()) fill(warp * staging.linesPerStage, warp);
        turn_ = threadIdx.x / 32 % 4 * patches + threadIdx.x / 128;
    }

    __device__ unsigned slotOf(int line) const {
        return firstSlot +
               static_cast<unsigned>(line) % (staging.stages * staging.linesPerStage) * staging.lineBytes(Eights);
    }

    __device__ void await(int firstLine) {
        // The warps take turns to ask for a later stage, in the place of one that all have left.
        if (turn_-- % warps == 0) {
            const int later = place_ + lead(), line = firstLine + lead() * staging.linesPerStage;
            const bool wraps = later >= staging.stages;
            const int place = wraps ? later - staging.stages : later;
            if (line >= staging.stages * staging.linesPerStage) waitFor(emptied(place), lap_ ^ (wraps ? 0 : 1));
            fill(line, place);
        }
        waitFor(filled(place_), lap_);
    }

    __device__ void release() {
        __syncwarp();
        if (threadIdx.x % 32 == 0)
            asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(emptied(place_)) : "memory");
        if (++place_ < staging.stages) return;
        place_ = 0;
        lap_ ^= 1;
    }

private:
    /// How many stages ahead the copies are. The rest of the ring lets patches lag.
    __device__ int lead() const { return max(staging.stages - 2, 1); }

    /// The barriers at which a place's copies arrive, and the warps that leave it.
    __device__ unsigned filled(int place) const { return barriers_ + 2 * place * sizeof(std::uint64_t); }
    __device__ unsigned emptied(int place) const { return filled(place) + sizeof(std::uint64_t); }

    __device__ void startBarrier(unsigned barrier, int arrivals) const {
        if (skipped > 0) asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
    }

    /// Until the barrier has ended its next lap of that parity.
    __device__ static void waitFor(unsigned barrier, unsigned lap) {
        for (unsigned ended = 0; ended == 0;)
            asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                         : "=r"(ended)
                         : "r"(barrier), "r"(lap)
                         : "memory");
    }

    /// By one warp, with a lane to a line.
    __device__ void fill(int firstLine, int place) const {
        constexpr int step = BulkCopies::step, mostAtOnce = step * BulkCopies::sizes;
        const int lane = threadIdx.x % 32, line = firstLine + lane;
        if (firstLine < packed.lines && lane < staging.linesPerStage) {
            const Bins bins = line < packed.lines ? binsOf(line) : Bins{0, -1};
            const int count = max(bins.last - bins.first + step, 0) / step * step;
            const unsigned barrier = filled(place);
            const unsigned slot = firstSlot + (place * staging.linesPerStage + lane) * staging.lineBytes(Eights);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                         "r"(count * Eights / 8 * WindowData::rowBytes)
                         : "memory");
#pragma unroll 1
            for (int done = 0; done < count; done += mostAtOnce)
#pragma unroll
                for (int panel = 0; panel < Eights / 8; ++panel)
                    asm volatile(
                        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                        " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(slot + panel * staging.panelBytes() +
                                                                 done * WindowData::rowBytes),
                        "l"(&copies.ofSize[min(count - done, mostAtOnce) / step - 1]), "r"(64 * panel),
                        "r"(bins.first + done), "r"(group * packed.lines + line), "r"(barrier)
                        : "memory");
        }
        __syncwarp();
    }

    unsigned barriers_;
    /// Of the stage that is being multiplied, and whether the ring has been passed an odd number of times.
    int place_ = 0;
    unsigned lap_ = 0;
    /// How many stages from now this warp asks for one, modulo the warps.
    unsigned turn_;
};

#else

/// Other cards have two stages, which all threads copy and wait for together.
template <int Eights>
class LineFeed : FeedTask {
public:
    __device__ explicit LineFeed(const FeedTask& task)
        : FeedTask(task), ownPlace_(settled(WindowData::at(ownBin() * WindowData::rowBytes, threadIdx.x % 8))) {
        __syncthreads();
        fill(0);
    }

    __device__ unsigned slotOf(int line) const {
        return firstSlot + (line & (2 * staging.linesPerStage - 1)) * staging.lineBytes(Eights);
    }

    __device__ void await(int firstLine) const {
        waitForCopies();
        __syncthreads();
        fill(firstLine + staging.linesPerStage);
    }

    __device__ static void release() {}

private:
    /// 64 threads copy 8 bins of a line at a time.
    __device__ int ownBin() const { return threadIdx.x / 64 / staging.linesPerStage * 8 + threadIdx.x / 8 % 8; }

    __device__ void fill(int firstLine) const {
        const int teams = threads / 64 / staging.linesPerStage;
        const int line = firstLine + (threadIdx.x / 64 & (staging.linesPerStage - 1));
        if (line >= packed.lines) return;
        const Bins bins = binsOf(line);
        const uint4* from = packed.at(group, line, bins.first + ownBin()) + threadIdx.x % 8;
        unsigned to = slotOf(line) + ownPlace_;
#pragma unroll 1
        for (int bin = bins.first + ownBin(); bin <= bins.last; bin += 8 * teams) {
#pragma unroll
            for (int panel = 0; panel < Eights / 8; ++panel)
                copyAsync(to + panel * staging.panelBytes(), from + 8 * panel, bin < packed.bins);
            from += 8 * teams * Eights;
            to += teams * WindowData::alignment;
        }
    }

    unsigned ownPlace_;
};

#endif

}  // namespace tomodesk::cuda::banded
