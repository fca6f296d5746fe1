// The Fourier method, with a pair of slices in each lane: they share all weights, and no value leaves its lane.
#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>

#include "kernels/cpu/fbp/fbp.hpp"
#include "kernels/cpu/tasks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fbp/gridding.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/fft-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

constexpr int bandLines = GriddingLayout::bandLines, mostWidth = Spreading::mostWidth;

/// The spreading's weights, interpolated from a table.
class SpreadingTable {
public:
    struct Taps {
        int first;
        float weights[mostWidth];
    };

    explicit SpreadingTable(Spreading spreading) : reach_(0.5 * spreading.width) {
        for (int step = 0; step < steps + 2; ++step)
            for (int tap = 0; tap < spreading.width; ++tap)
                table_[step][tap] = static_cast<float>(spreading.weight(tap + 1.0 * step / steps - reach_));
    }

    HWY_INLINE Taps at(double cell) const {
        const double first = std::ceil(cell - reach_);
        const auto place = static_cast<float>((first - cell + reach_) * steps);
        const auto step = static_cast<int>(place);
        Taps taps{static_cast<int>(first)};
#pragma omp simd
        for (int tap = 0; tap < mostWidth; ++tap)
            taps.weights[tap] = table_[step][tap] + (place - step) * (table_[step + 1][tap] - table_[step][tap]);
        return taps;
    }

private:
    static constexpr int steps = 256;

    double reach_;
    float table_[steps + 2][mostWidth] = {};
};

/// Complex values with only the lanes in use. A load fills the other lanes with the values that follow.
struct Packed {
    float* data;
    Index pairs;

    HWY_INLINE Complex at(Index index) const {
        return {load(data + 2 * index * pairs), load(data + (2 * index + 1) * pairs)};
    }
    HWY_INLINE void set(Index index, Complex value) const {
        hn::StoreN(value.re, floats, data + 2 * index * pairs, pairs);
        hn::StoreN(value.im, floats, data + (2 * index + 1) * pairs, pairs);
    }
};

/// Reads a column of the filtered views at the heights of some slices.
class Heights {
public:
    Heights(const GriddingLayout& layout, Range slices, Index rows) {
        for (Index lane = 0; lane < slices.size(); ++lane) {
            const float row = clamped<float>(layout.firstRow + (slices.begin + lane) * layout.rowStep, -1, rows);
            for (const int side : {0, 1})
                if (const int index = static_cast<int>(std::floor(row)) + side; index >= 0 && index < rows) {
                    rows_[side][lane] = index;
                    weights_[side][lane] = 1 - std::abs(row - index);
                }
        }
    }

    HWY_INLINE Floats of(const float* column) const {
        return hn::MulAdd(hn::GatherIndex(floats, column, load(rows_[0])), load(weights_[0]),
                          hn::GatherIndex(floats, column, load(rows_[1])) * load(weights_[1]));
    }

private:
    int rows_[2][lanes] = {};
    float weights_[2][lanes] = {};
};

class Gridding {
public:
    Gridding(const FilteredStack& stack, const GriddingTask& task, const Block& volume, Index pairs)
        : stack_(stack),
          task_(task),
          layout_(task.layout),
          volume_(volume),
          table_(layout_.spreading),
          alongRows_(layout_.period),
          alongX_(layout_.cellsX),
          alongY_(layout_.cellsY),
          bandPitch_(layout_.bandPitch() * laneFloats),
          spectra_(2 * pairs * std::ssize(task.views) * layout_.frequencies()),
          halfway_(2 * pairs * volume.shape.rows * layout_.cellsX),
          own_([this] { return Scratch(layout_.vectorsForThread() * laneFloats); }) {}

    /// The first half of the slices are the real parts.
    void add(Range slices, Progress& progress) {
        const Index pairs = ceilDiv(slices.size(), 2);
        const Range real{slices.begin, slices.begin + pairs}, imaginary{real.end, slices.end};
        const Heights first(layout_, real, stack_.shape().rows), second(layout_, imaginary, stack_.shape().rows);
        const Packed spectra{spectra_.data(), pairs}, halfway{halfway_.data(), pairs};
        {
            const Progress::Part part(progress, 0, 0.3);
            forEachTask(std::ssize(task_.views), progress,
                        [&](Index view) { transformView(view, first, second, spectra); });
        }
        {
            const Progress::Part part(progress, 0.3, 0.85);
            forEachPart(layout_.cellsX, bandLines, progress, [&](Range band) { fillBand(band, spectra, halfway); });
        }
        const Progress::Part part(progress, 0.85, 1);
        forEachTask(volume_.shape.rows, progress, [&](Index y) { addRow(y, halfway, real, imaginary); });
    }

private:
    void transformView(Index index, const Heights& first, const Heights& second, Packed spectra) {
        const GriddedView& view = task_.views[index];
        const int period = layout_.period, last = layout_.lastFrequency;
        float* line = own_.local().data();
        std::fill_n(line, period * laneFloats, 0.f);
        int place = placeOf(view.firstColumn, view.middle, period);
        for (int column = view.firstColumn; column < view.endColumn; ++column) {
            const float* values = stack_.column(index, column);
            storeComplex<false>({first.of(values), second.of(values)}, line + place * laneFloats);
            if (++place == period) place = 0;
        }
        transformLines(alongRows_, line);
        const auto step = std::polar(1.0, 2 * std::numbers::pi * view.fraction / period);
        std::complex<double> phase = 1;
        for (int k = 0; k <= last; ++k, phase *= step) {
            const auto factor = std::complex<float>(phase) * task_.response[k];
            const auto at = [&](int frequency) HWY_ATTR {
                return loadComplex<false>(line + alongRows_.places[frequency] * laneFloats);
            };
            spectra.set(index * layout_.frequencies() + last + k, at(k) * factor);
            if (k > 0) spectra.set(index * layout_.frequencies() + last - k, at(period - k) * std::conj(factor));
        }
    }

    /// Adds the frequencies of a view that fall near `count` lines, from the one at `firstX`.
    template <int Width>
    void spread(Index index, int firstX, int count, Packed spectra, float* band) const {
        const GriddedView& view = task_.views[index];
        const double last = layout_.lastFrequency, step = std::abs(view.stepX) < 1e-20 ? 1e-20 : view.stepX;
        const double one = (firstX - 0.5 * Width) / step, other = (firstX + count - 1 + 0.5 * Width) / step;
        const auto low = static_cast<int>(std::ceil(clamped(lesser(one, other), -last, last + 1))),
                   high = static_cast<int>(std::floor(clamped(greater(one, other), -last - 1, last)));
        const int cellsY = layout_.cellsY;
        int repeatY = 0;
        for (int k = low; k <= high; ++k) {
            const auto alongX = table_.at(k * step - firstX), alongY = table_.at(k * double{view.stepY});
            if (alongY.first < repeatY || alongY.first >= repeatY + cellsY)
                repeatY = alongY.first - placeOf(alongY.first, 0, cellsY);
            const Complex value = spectra.at(index * layout_.frequencies() + layout_.lastFrequency + k);
            Complex shares[Width];
            HWY_UNROLL(8)
            for (int tap = 0; tap < Width; ++tap) shares[tap] = value * alongY.weights[tap];
            for (int x = greater(alongX.first, 0); x < lesser(alongX.first + Width, count); ++x) {
                const float weight = alongX.weights[x - alongX.first];
                float* cell = band + x * bandPitch_ + (alongY.first - repeatY) * laneFloats;
                HWY_UNROLL(8)
                for (int tap = 0; tap < Width; ++tap, cell += laneFloats)
                    storeComplex<false>(loadComplex<false>(cell) + shares[tap] * weight, cell);
            }
        }
    }

    /// Spreads into some lines of the plane, and transforms them along y into halfway[y][x].
    void fillBand(Range lines, Packed spectra, Packed halfway) {
        const int cellsX = layout_.cellsX, cellsY = layout_.cellsY, count = static_cast<int>(lines.size());
        float* band = own_.local().data();
        std::fill_n(band, count * bandPitch_, 0.f);
        const auto spreadOne = layout_.spreading.width == mostWidth ? &Gridding::spread<mostWidth>
                                                                    : &Gridding::spread<Spreading::fastWidth>;
        for (Index view = 0; view < std::ssize(task_.views); ++view) {
            const int farthest =
                static_cast<int>(std::abs(task_.views[view].stepX) * layout_.lastFrequency) + mostWidth + bandLines;
            for (auto x = static_cast<int>((lines.begin + farthest) % cellsX - farthest); x < farthest; x += cellsX)
                (this->*spreadOne)(view, x, count, spectra, band);
        }
        for (float* line = band; line < band + count * bandPitch_; line += bandPitch_) {
            // What was spread past the end of a line belongs at its start.
            for (int k = 0; k < mostWidth * laneFloats; k += lanes)
                store(load(line + k) + load(line + cellsY * laneFloats + k), line + k);
            transformLines(alongY_, line);
        }
        const auto rows = static_cast<int>(volume_.shape.rows);
        for (int y = 0; y < rows; ++y) {
            const float* cell = band + alongY_.places[placeOf(y, rows / 2, cellsY)] * laneFloats;
            for (Index x = lines.begin; x < lines.end; ++x, cell += bandPitch_)
                halfway.set(Index{y} * cellsX + x, loadComplex<false>(cell));
        }
    }

    void addRow(Index y, Packed halfway, Range real, Range imaginary) {
        const int cellsX = layout_.cellsX, columns = static_cast<int>(volume_.shape.columns);
        float *line = own_.local().data(), *voxels = line + cellsX * laneFloats;
        for (int x = 0; x < cellsX; ++x) storeComplex<false>(halfway.at(y * cellsX + x), line + x * laneFloats);
        transformLines(alongX_, line);
        for (int x = 0; x < columns; ++x) {
            const Complex value =
                loadComplex<false>(line + alongX_.places[placeOf(x, columns / 2, cellsX)] * laneFloats);
            storeComplex<false>(value * (task_.gainsX[x] * task_.gainsY[y]), voxels + x * laneFloats);
        }
        for (const auto& [from, slices] : {std::pair{voxels, real}, {voxels + lanes, imaginary}})
            if (!slices.empty())
                transpose(from, laneFloats, columns, slices.size(), volume_.row(slices.begin, y), volume_.planeStride,
                          Write::add);
    }

    const FilteredStack& stack_;
    const GriddingTask& task_;
    GriddingLayout layout_;
    Block volume_;
    SpreadingTable table_;
    FftPlan alongRows_, alongX_, alongY_;
    Index bandPitch_;
    Scratch spectra_, halfway_;
    tbb::enumerable_thread_specific<Scratch> own_;
};

void gridInto(const FilteredStack& stack, const GriddingTask& task, const Block& volume, Progress& progress) {
    const Index slices = volume.shape.planes, groups = ceilDiv(slices, 2 * lesser<Index>(task.pairs, lanes));
    const Index pairs = ceilDiv(slices, 2 * groups);
    Gridding gridding(stack, task, volume, pairs);
    forEachBatch(slices, 2 * pairs, progress, [&](Range some) { gridding.add(some, progress); });
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(gridInto);

void backprojectByGridding(const FilteredStack& stack, const GriddingTask& task, const Block& volume,
                           Progress& progress) {
    HWY_DYNAMIC_DISPATCH(gridInto)(stack, task, volume, progress);
}

}  // namespace tomodesk::cpu
#endif
