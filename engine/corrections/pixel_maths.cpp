#include "engine/corrections/pixel_maths.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/corrections/pixel_maths.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tomodesk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;

/// Calls step(first, lanes). The last, short vector takes the same path, so a value never depends on its place.
template <class Step>
HWY_INLINE void forEachVector(std::size_t count, Step step) {
    const std::size_t lanes = hn::Lanes(floats);
    std::size_t first = 0;
    for (; first + lanes <= count; first += lanes) step(first, hn::Lanes(floats));
    if (first < count) step(first, count - first);
}

HWY_INLINE auto load(const float* from, std::size_t lanes) {
    return lanes == hn::Lanes(floats) ? hn::LoadU(floats, from) : hn::LoadNOr(hn::Set(floats, 1), floats, from, lanes);
}

HWY_INLINE void store(hn::Vec<decltype(floats)> values, float* to, std::size_t lanes) {
    if (lanes == hn::Lanes(floats))
        hn::StoreU(values, floats, to);
    else
        hn::StoreN(values, floats, to, lanes);
}

bool transmissions(std::span<float> values, const float* dark, const float* open, float least) {
    std::size_t dead = 0;
    forEachVector(values.size(), [&](std::size_t at, std::size_t lanes) HWY_ATTR {
        const auto counts = hn::Sub(load(&values[at], lanes), load(dark + at, lanes));
        const auto lit = hn::Gt(counts, hn::Zero(floats));
        const auto ratio =
            hn::Div(hn::IfThenElseZero(lit, hn::Max(counts, hn::Set(floats, least))), load(open + at, lanes));
        const auto finite = hn::And(hn::IsFinite(counts), hn::IsFinite(ratio));
        const auto live = hn::And(finite, hn::Gt(ratio, hn::Zero(floats)));
        // The lanes past the end hold (1 - 1) / 1, and so are never live.
        dead += lanes - hn::CountTrue(floats, live);
        store(hn::IfThenElse(finite, ratio, hn::NaN(floats)), &values[at], lanes);
    });
    return dead == 0;
}

bool finiteness(std::span<const float> values) {
    auto all = hn::IsFinite(hn::Zero(floats));
    forEachVector(values.size(), [&](std::size_t at, std::size_t lanes)
                                     HWY_ATTR { all = hn::And(all, hn::IsFinite(load(&values[at], lanes))); });
    return hn::AllTrue(floats, all);
}

}  // namespace
}  // namespace tomodesk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk {

HWY_EXPORT(transmissions);
HWY_EXPORT(finiteness);

bool toTransmission(std::span<float> values, const float* dark, const float* open, float least) {
    return HWY_DYNAMIC_DISPATCH(transmissions)(values, dark, open, least);
}

bool allFinite(std::span<const float> values) {
    return HWY_DYNAMIC_DISPATCH(finiteness)(values);
}

}  // namespace tomodesk
#endif
