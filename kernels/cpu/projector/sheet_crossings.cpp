#include "kernels/cpu/projector/sheet_crossings.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/projector/sheet_crossings.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/resampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// Where a sheet runs through a subvolume.
struct Crossing {
    /// The two lines of voxels that the sheet passes between in one slice.
    template <Pass P>
    HWY_INLINE auto linesAt(Index step) const {
        using Line = WeightedLine<std::conditional_t<P == Pass::forward, const float, float>>;
        const double position = across.at(step);
        const auto whole = static_cast<Index>(position);
        const auto far = static_cast<float>(position - static_cast<double>(whole)), near = 1 - far;
        float* first = corner + step * sliceStride + whole * acrossStride;
        return std::array{Line{first, P == Pass::squared ? near * near : near},
                          Line{first + acrossStride, P == Pass::squared ? far * far : far}};
    }

    Range slices;
    /// Steps count from the first of the slices, and positions from `corner`, which lies in the margin.
    Trend across;
    float* corner;
    Index sliceStride, acrossStride;
};

/// Calls visit(sheet, crossing, line) for each sheet that touches the subvolume.
template <class Visit>
HWY_INLINE void forEachCrossing(const Subvolume& subvolume, const SheetLines& lines, const Visit& visit) {
    for (Index b = 0; b < std::ssize(lines.bundles); ++b) {
        if (!lines.bundles[b].mayTouch(subvolume)) continue;
        Index k = 0;
        for (const Sheet& sheet : lines.bundles[b].sheets()) {
            float* line = lines.line(b, k++);
            const Range slices = sheet.slicesIn(subvolume);
            if (slices.empty()) continue;
            const Lines& voxels = subvolume.voxels[sheet.axis];
            const bool alongX = sheet.axis == 0;
            const Index sliceStride = alongX ? voxels.pitch : voxels.rowPitch,
                        acrossStride = alongX ? voxels.rowPitch : voxels.pitch;
            const Index firstSlice = slices.begin - (alongX ? subvolume.columns : subvolume.rows).begin;
            const auto margin = static_cast<double>((alongX ? subvolume.rows : subvolume.columns).begin - 1);
            visit(sheet,
                  Crossing{slices,
                           {sheet.across.at(slices.begin) - margin, sheet.across.step},
                           voxels.data + firstSlice * sliceStride - acrossStride,
                           sliceStride,
                           acrossStride},
                  line);
        }
    }
}

/// Between planes and rows, in the direction of a pass.
template <Pass P, int Capacity>
using RowResampler =
    std::conditional_t<P == Pass::forward, Resampler<Capacity>, Spreader<Capacity, P == Pass::squared>>;

template <Pass P>
void crossRising(const Subvolume& subvolume, const SheetLines& lines, Index rows) {
    RowResampler<P, Subvolume::largestSide> resampler(subvolume.planes.size(), rows);
    forEachCrossing(subvolume, lines, [&](const Sheet& sheet, const Crossing crossing, float* line) HWY_ATTR {
        const auto steps = static_cast<int>(crossing.slices.size());
        for (int step = 0; step < steps; step += doubleLanes) {
            const Doubles slices = hn::Iota(doubles, 0) + splat(static_cast<double>(crossing.slices.begin + step));
            const auto at = [&](Trend trend)
                                HWY_ATTR { return hn::MulAdd(slices, splat(trend.step), splat(trend.start)); };
            resampler.plan(step, at(sheet.height) - splat(static_cast<double>(subvolume.planes.begin)),
                           at(sheet.heightPerRow));
        }
        for (int step = 0; step < steps; ++step) {
            if constexpr (P == Pass::forward)
                resampler.add(step, crossing.linesAt<P>(step), line);
            else
                resampler.add(step, line, crossing.linesAt<P>(step));
        }
    });
}

template <Pass P, int Vectors>
void crossLevel(const Subvolume& subvolume, const SheetLines& lines, Index plane) {
    forEachCrossing(subvolume, lines, [&](const Sheet&, const Crossing crossing, float* line) HWY_ATTR {
        line += subvolume.planes.begin + plane;
        prefetch(line + 2 * lines.pitch, Vectors * lanes);
        Floats values[Vectors];
        HWY_UNROLL(8)
        for (int v = 0; v < Vectors; ++v) values[v] = load(line + v * lanes);
        for (Index step = 0; step < crossing.slices.size(); ++step) {
            const auto [near, far] = crossing.linesAt<P>(step);
            const auto visit = [&](const auto& voxels) HWY_ATTR {
                HWY_UNROLL(8)
                for (int v = 0; v < Vectors; ++v) {
                    auto* at = voxels.values + plane + v * lanes;
                    if constexpr (P == Pass::forward)
                        values[v] = hn::MulAdd(load(at), splat(voxels.weight), values[v]);
                    else
                        store(hn::MulAdd(values[v], splat(voxels.weight), load(at)), at);
                }
            };
            visit(near);
            visit(far);
        }
        if constexpr (P == Pass::forward) {
            HWY_UNROLL(8)
            for (int v = 0; v < Vectors; ++v) store(values[v], line + v * lanes);
        }
    });
}

/// The pair of voxels that a sheet passes between at each step of a crossing.
struct Pairs {
    static constexpr int capacity = Subvolume::largestSide + widestVector;

    /// Steps past the end repeat the last.
    HWY_INLINE void find(const Crossing& crossing) {
        const auto steps = static_cast<int>(crossing.slices.size());
        const Floats start = splat(static_cast<float>(crossing.across.start));
        const Floats slope = splat(static_cast<float>(crossing.across.step));
        const Ints stride = splat(static_cast<int>(crossing.sliceStride));
        Ints next = hn::Iota(ints, 0);
        for (int first = 0; first < steps; first += lanes, next += splat(lanes)) {
            const Ints step = hn::Min(next, splat(steps - 1));
            const Floats position = hn::MulAdd(toFloats(step), slope, start);
            store(step * stride + toInts(position), offset + first);
            store(position - toFloats(toInts(position)), fraction + first);
        }
    }

    int offset[capacity];
    float fraction[capacity];
};

template <Pass P>
void crossPlanar(const Subvolume& subvolume, const SheetLines& lines) {
    Pairs pairs;
    forEachCrossing(subvolume, lines, [&](const Sheet&, const Crossing crossing, float* line) HWY_ATTR {
        const auto steps = static_cast<int>(crossing.slices.size());
        float& value = line[subvolume.planes.begin];
        pairs.find(crossing);
        if constexpr (P == Pass::forward) {
            Floats sum = splat(0.f);
            for (int step = 0; step < steps; step += lanes) {
                const Floats far = load(pairs.fraction + step);
                sum = hn::MulAdd(weighPairs(crossing.corner, pairs.offset + step, splat(1.f) - far, far),
                                 firstLanes(steps - step), sum);
            }
            value += hn::ReduceSum(floats, sum);
        } else {
            float shares[2 * Pairs::capacity];
            const auto share = [&](Floats weight)
                                   HWY_ATTR { return (P == Pass::squared ? weight * weight : weight) * splat(value); };
            for (int step = 0; step < steps; step += lanes) {
                const Floats far = load(pairs.fraction + step);
                hn::StoreInterleaved2(share(splat(1.f) - far), share(far), floats, shares + 2 * step);
            }
            const hn::FixedTag<float, 2> pair;
            HWY_UNROLL(4)
            for (Index step = 0; step < steps; ++step) {
                float* voxels = crossing.corner + pairs.offset[step];
                hn::StoreU(hn::LoadU(pair, voxels) + hn::LoadU(pair, shares + 2 * step), pair, voxels);
            }
        }
    });
}

template <Pass P>
void cross(const SubvolumePass& how, const Subvolume& subvolume, const SheetLines& lines) {
    if (how.method == Method::rising) return crossRising<P>(subvolume, lines, how.layout.stack.rows);
    if (how.method == Method::planar) return crossPlanar<P>(subvolume, lines);
    for (Index plane = 0; plane < subvolume.planes.size(); plane += registerSums * lanes)
        withVectorsFor(subvolume.planes.size() - plane,
                       [&](auto vectors) HWY_ATTR { crossLevel<P, vectors()>(subvolume, lines, plane); });
}

void crossSubvolume(const SubvolumePass& how, const Subvolume& subvolume, const SheetLines& lines) {
    withPass(how.pass, [&](auto pass) HWY_ATTR { cross<pass()>(how, subvolume, lines); });
}

template <Pass P>
HWY_INLINE void scaleByStepLengths(const Sheet sheet, float* column, int rows) {
#pragma omp simd
    for (int row = 0; row < rows; ++row)
        column[row] = sheet.stepLength(row) * (P == Pass::squared ? sheet.stepLength(row) : column[row]);
}

template <Pass P>
void exchange(const SubvolumePass& how, const Block& stack, const SheetLines& lines) {
    const auto rows = static_cast<int>(how.layout.stack.rows), planes = static_cast<int>(how.layout.volume.planes);
    const bool linesAreColumns = how.method == Method::rising;
    const Index pitch = linesAreColumns ? lines.pitch : paddedPitch(rows);
    // A line's neighbours may belong to another thread, and resampling touches what lies around it.
    const Scratch spareColumns = Scratch::zeros(Bundle::capacity * pitch), spareLine = Scratch::zeros(planes);
    RowResampler<P, 1> resampler(planes, rows);

    for (Index b = 0; b < std::ssize(lines.bundles); ++b) {
        const Bundle& bundle = lines.bundles[b];
        const Index count = bundle.columns.size(), rowPitch = how.layout.stack.columns;
        float* columns = linesAreColumns ? lines.line(b, 0) : spareColumns.data();
        float* pixels = P == Pass::squared ? nullptr : stack.row(bundle.view, 0) + bundle.columns.begin;
        if constexpr (P == Pass::backward) transpose(pixels, rowPitch, rows, count, columns, pitch, Write::replace);
        for (Index k = 0; k < count; ++k) {
            const Sheet& sheet = bundle.sheets()[k];
            float* column = columns + k * pitch;
            if (!linesAreColumns) resampler.plan(0, splat(sheet.height.start), splat(sheet.heightPerRow.start));
            if constexpr (P == Pass::forward) {
                if (!linesAreColumns) {
                    std::copy_n(lines.line(b, k), planes, spareLine.data());
                    std::fill_n(column, rows, 0.f);
                    resampler.template add<1>(0, {{{spareLine.data(), 1}}}, column);
                }
                scaleByStepLengths<P>(sheet, column, rows);
            } else {
                scaleByStepLengths<P>(sheet, column, rows);
                if (linesAreColumns) continue;
                std::fill_n(spareLine.data(), planes, 0.f);
                resampler.template add<1>(0, column, {{{spareLine.data(), 1}}});
                std::copy_n(spareLine.data(), planes, lines.line(b, k));
            }
        }
        if constexpr (P == Pass::forward) transpose(columns, pitch, count, rows, pixels, rowPitch, Write::add);
    }
}

void exchangeLines(const SubvolumePass& how, const Block& stack, const SheetLines& lines) {
    withPass(how.pass, [&](auto pass) HWY_ATTR { exchange<pass()>(how, stack, lines); });
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(crossSubvolume);
HWY_EXPORT(exchangeLines);

void crossSubvolume(const SubvolumePass& how, const Subvolume& subvolume, const SheetLines& lines) {
    HWY_DYNAMIC_DISPATCH(crossSubvolume)(how, subvolume, lines);
}

void exchangeLines(const SubvolumePass& how, const Block& stack, const SheetLines& lines) {
    HWY_DYNAMIC_DISPATCH(exchangeLines)(how, stack, lines);
}

}  // namespace tomodesk::cpu
#endif
