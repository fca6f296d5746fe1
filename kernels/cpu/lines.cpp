#include "kernels/cpu/lines.hpp"

#include <hwy/cache_control.h>
#include <hwy/highway.h>
#include <hwy/targets.h>

#include <algorithm>

namespace tomodesk::cpu {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <Write Mode>
void transposeAs(const float* from, Index fromPitch, Index lines, Index length, float* to, Index toPitch) {
    const hn::FixedTag<float, 4> d;
    const auto put = [d](auto values, float* at) {
        hn::StoreU(Mode == Write::add ? values + hn::LoadU(d, at) : values, d, at);
    };
    const Index wholeLines = lines / 4 * 4, wholeLength = length / 4 * 4;
    for (Index i = 0; i < wholeLines; i += 4) {
        for (Index j = 0; j < wholeLength; j += 4) {
            const auto line = [&](Index k) { return hn::LoadU(d, from + (i + k) * fromPitch + j); };
            const auto evenLow = hn::InterleaveLower(d, line(0), line(2)),
                       oddLow = hn::InterleaveLower(d, line(1), line(3));
            const auto evenHigh = hn::InterleaveUpper(d, line(0), line(2));
            const auto oddHigh = hn::InterleaveUpper(d, line(1), line(3));
            put(hn::InterleaveLower(d, evenLow, oddLow), to + j * toPitch + i);
            put(hn::InterleaveUpper(d, evenLow, oddLow), to + (j + 1) * toPitch + i);
            put(hn::InterleaveLower(d, evenHigh, oddHigh), to + (j + 2) * toPitch + i);
            put(hn::InterleaveUpper(d, evenHigh, oddHigh), to + (j + 3) * toPitch + i);
        }
    }
    for (Index i = 0; i < lines; ++i)
        for (Index j = i < wholeLines ? wholeLength : 0; j < length; ++j)
            to[j * toPitch + i] = from[i * fromPitch + j] + (Mode == Write::add ? to[j * toPitch + i] : 0);
}

/// Calls move(voxels, y, z, planes) for each row of a box, in a few planes at once; y and z count within the box.
/// The rows are short and far apart, so the processor has to be told what comes next.
template <class Move>
void forEachRow(const Block& volume, const Box& box, Move move) {
    constexpr Index planesAtOnce = 4, rowsAhead = 8, cacheLine = 16;
    const Index rows = box.rows.size(), depth = box.planes.size();
    const auto voxels = [&](Index y, Index z) {
        return volume.row(box.planes.begin + z, box.rows.begin + y) + box.columns.begin;
    };
    for (Index z = 0; z < depth; z += planesAtOnce) {
        for (Index y = 0; y < rows; ++y) {
            const bool wraps = y + rowsAhead >= rows;
            const Index laterY = lesser(y + rowsAhead - (wraps ? rows : 0), rows - 1),
                        laterZ = wraps ? z + planesAtOnce : z;
            for (Index plane = laterZ; plane < lesser(laterZ + planesAtOnce, depth); ++plane)
                for (Index x = 0; x < box.columns.size(); x += cacheLine) hwy::Prefetch(voxels(laterY, plane) + x);
            move(voxels(y, z), y, z, lesser(planesAtOnce, depth - z));
        }
    }
}

}  // namespace

const char* vectorInstructions() {
    const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS, best = usable & -usable;
    return best == HWY_AVX3 ? "AVX-512" : hwy::TargetName(best);
}

Scratch::Scratch(Index count)
    : array_(Array::allocate({count + 2 * margin, 1, 1})), data_(array_.block().data + margin), count_(count) {
    std::fill_n(data_ - margin, margin, 0.f);
    std::fill_n(data_ + count, margin, 0.f);
}

Scratch Scratch::zeros(Index count) {
    Scratch scratch(count);
    std::fill_n(scratch.data(), count, 0.f);
    return scratch;
}

void transpose(const float* from, Index fromPitch, Index lines, Index length, float* to, Index toPitch, Write write) {
    (write == Write::add ? transposeAs<Write::add> : transposeAs<Write::replace>)(from, fromPitch, lines, length, to,
                                                                                  toPitch);
}

std::vector<Box> boxesOf(Shape volume, Range planes, Index side, Index depth) {
    std::vector<Box> boxes;
    for (const Range z : planes.split(depth))
        for (const Range y : Range{0, volume.rows}.split(side))
            for (const Range x : Range{0, volume.columns}.split(side)) boxes.push_back({x, y, z});
    return boxes;
}

void copyToLines(const Block& volume, const Box& box, const Lines& lines) {
    forEachRow(volume, box, [&](const float* voxels, Index y, Index z, Index planes) {
        transposeAs<Write::replace>(voxels, volume.planeStride, planes, box.columns.size(), lines.at(0, y) + z,
                                    lines.pitch);
    });
}

void addFromLines(const Lines& lines, const Box& box, const Block& volume) {
    forEachRow(volume, box, [&](float* voxels, Index y, Index z, Index planes) {
        transposeAs<Write::add>(lines.at(0, y) + z, lines.pitch, box.columns.size(), planes, voxels,
                                volume.planeStride);
    });
}

}  // namespace tomodesk::cpu
