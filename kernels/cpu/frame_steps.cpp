#include "kernels/cpu/frame_steps.hpp"

#include "kernels/cpu/frame_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/frame_steps.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// Runs `step` if it is the alternative `Kind` or a later one. std::visit would leave this instruction set.
template <std::size_t Kind>
HWY_INLINE void makeRowsFrom(const FrameStep& step, const FrameOperands& operands, Index view, Range rows) {
    if constexpr (std::is_base_of_v<PixelStep, std::variant_alternative_t<Kind, FrameStep>>)
        if (const auto* chosen = std::get_if<Kind>(&step))
            for (Index row = rows.begin; row < rows.end; ++row) makeRow(*chosen, operands, view, static_cast<int>(row));
    if constexpr (Kind + 1 < std::variant_size_v<FrameStep>) makeRowsFrom<Kind + 1>(step, operands, view, rows);
}

HWY_FLATTEN void makeRows(const FrameStep& step, const FrameOperands& operands, Index view, Range rows) {
    makeRowsFrom<0>(step, operands, view, rows);
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(makeRows);

void correct(const FrameStep& step, const FrameOperands& operands) {
    constexpr Index pixelsPerTask = Index{1} << 16;
    if (const auto* filter = std::get_if<RetrievePhase>(&step)) return retrievePhase(*filter, operands);
    forEachBand(operands.to.shape, pixelsPerTask,
                [&](Index view, Range rows) { HWY_DYNAMIC_DISPATCH(makeRows)(step, operands, view, rows); });
}

}  // namespace tomodesk::cpu
#endif
