#include "kernels/cpu/lines.hpp"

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
    const auto moveSquare = [&](Index i, Index j) {
        const auto line = [&](Index k) { return hn::LoadU(d, from + (i + k) * fromPitch + j); };
        const auto evenLow = hn::InterleaveLower(d, line(0), line(2)),
                   oddLow = hn::InterleaveLower(d, line(1), line(3));
        const auto evenHigh = hn::InterleaveUpper(d, line(0), line(2));
        const auto oddHigh = hn::InterleaveUpper(d, line(1), line(3));
        put(hn::InterleaveLower(d, evenLow, oddLow), to + j * toPitch + i);
        put(hn::InterleaveUpper(d, evenLow, oddLow), to + (j + 1) * toPitch + i);
        put(hn::InterleaveLower(d, evenHigh, oddHigh), to + (j + 2) * toPitch + i);
        put(hn::InterleaveUpper(d, evenHigh, oddHigh), to + (j + 3) * toPitch + i);
    };

    // The inner loop stays within a few of the lines that lie far apart, so each is fetched once.
    const Index wholeLines = lines / 4 * 4, wholeLength = length / 4 * 4;
    if (fromPitch > toPitch) {
        for (Index i = 0; i < wholeLines; i += 4)
            for (Index j = 0; j < wholeLength; j += 4) moveSquare(i, j);
    } else {
        for (Index j = 0; j < wholeLength; j += 4)
            for (Index i = 0; i < wholeLines; i += 4) moveSquare(i, j);
    }
    for (Index i = 0; i < lines; ++i)
        for (Index j = i < wholeLines ? wholeLength : 0; j < length; ++j)
            to[j * toPitch + i] = from[i * fromPitch + j] + (Mode == Write::add ? to[j * toPitch + i] : 0);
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

}  // namespace tomodesk::cpu
