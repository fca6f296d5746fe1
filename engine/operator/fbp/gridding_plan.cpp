#include "engine/operator/fbp/gridding_plan.hpp"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <numbers>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/fbp/filter_response.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using std::numbers::pi;

/// In cycles for each pixel.
constexpr double nyquist = 0.5, bandEnd = 0.75;
/// This many pixels away, a column's weight is 2e-6.
constexpr int reach = 48;
/// Past these, rows are so long beside the grid that fbp is far faster.
constexpr double mostPixelsPerVoxel = 8, mostPeriod = 1 << 17;

/// That of linear interpolation, faded out past the Nyquist frequency. A sudden end would ring.
double interpolationResponse(double frequency) {
    const double fade = std::cos(pi / 2 * std::clamp((frequency - nyquist) / (bandEnd - nyquist), 0.0, 1.0));
    return frequency == 0 ? 1 : std::pow(fade * std::sin(pi * frequency) / (pi * frequency), 2);
}

/// The columns on which a slice falls in one view, and those of the detector that it takes from.
struct Shadow {
    double low, high;
    int firstColumn, endColumn;

    Shadow(const Affine& column, Shape size, Index columns) {
        const double across = column.slope.x * (size.columns - 1.0), along = column.slope.y * (size.rows - 1.0);
        low = column.offset + std::min(across, 0.0) + std::min(along, 0.0);
        high = low + std::abs(across) + std::abs(along);
        firstColumn = static_cast<int>(std::clamp<double>(low - reach, 0, columns));
        endColumn = static_cast<int>(std::clamp<double>(high + reach + 1, 0, columns));
    }

    bool empty() const { return firstColumn == endColumn; }
    double leastPeriod() const {
        if (empty()) return 0;
        return std::max({high - firstColumn + reach, endColumn - low + reach, 1.0 * endColumn - firstColumn});
    }
};

int cellsFor(Index voxels) {
    const auto least = static_cast<Index>(std::ceil(Spreading::oversampling * voxels));
    return fftLengthFor(std::max<Index>(least, 2 * Spreading::mostWidth));
}

/// They undo the spreading, whose transform multiplies the slice.
std::vector<float> gainsAlong(Index voxels, int cells, Spreading spreading) {
    constexpr int steps = 32;
    const double step = 0.5 * spreading.width / steps;
    std::array<double, steps> weights{};
    for (int k = 0; k < steps; ++k) weights[k] = 2 * step * spreading.weight((k + 0.5) * step);
    std::vector<float> gains(voxels);
    const Index middle = voxels / 2;
    for (Index distance = 0; distance <= middle; ++distance) {
        double sum = 0;
        for (int k = 0; k < steps; ++k) sum += weights[k] * std::cos(2 * pi * (k + 0.5) * step * distance / cells);
        gains[middle - distance] = static_cast<float>(1 / sum);
        if (middle + distance < voxels) gains[middle + distance] = gains[middle - distance];
    }
    return gains;
}

}  // namespace

GriddingLayout GriddingPlan::layoutFor(const Geometry& upright, const Grid& grid, Precision precision) {
    require(upright.beam == Beam::parallel, "the beam is parallel");
    const auto maps = viewMaps(upright, grid);
    if (!slicesAreIndependent(maps))
        throw InputError(
            "fourier needs each slice to meet the same row in all views, and here the rays cross the slices or the "
            "detector moves along the axis. Use fbp");
    double period = reach, pixelsPerVoxel = 0;
    for (const ViewMap& map : maps) {
        period = std::max(period, Shadow(map.column, grid.size, upright.columns).leastPeriod());
        pixelsPerVoxel = std::max<double>({pixelsPerVoxel, std::abs(map.column.slope.x), std::abs(map.column.slope.y)});
    }
    if (pixelsPerVoxel > mostPixelsPerVoxel * (1 + 1e-6))
        throw InputError("fourier takes voxels of up to {} pixels, and these are {:.4g} wide. Use fbp",
                         mostPixelsPerVoxel, pixelsPerVoxel);
    if (period > mostPeriod)
        throw InputError("fourier takes a volume that spans up to {} pixels, and this spans {:.0f}. Use fbp",
                         mostPeriod, period);
    const int length = fftLengthFor(static_cast<Index>(std::ceil(period)));
    return {.spreading = {precision == Precision::exact ? Spreading::mostWidth : Spreading::fastWidth},
            .period = length,
            .lastFrequency = static_cast<int>(bandEnd * length),
            .cellsX = cellsFor(grid.size.columns),
            .cellsY = cellsFor(grid.size.rows)};
}

GriddingPlan::GriddingPlan(const Geometry& upright, const Grid& grid, Precision precision)
    : layout_(layoutFor(upright, grid, precision)),
      gainsX_(gainsAlong(grid.size.columns, layout_.cellsX, layout_.spreading)),
      gainsY_(gainsAlong(grid.size.rows, layout_.cellsY, layout_.spreading)) {
    const double period = layout_.period;
    for (int k = 0; k <= layout_.lastFrequency; ++k)
        response_.push_back(static_cast<float>(interpolationResponse(k / period) / period));
    const Vec3 middleVoxel = Vector3<Index>{grid.size.columns / 2, grid.size.rows / 2, 0}.as<double>();
    for (const ViewMap& map : viewMaps(upright, grid)) {
        const Shadow shadow(map.column, grid.size, upright.columns);
        const Vec3 slope = map.column.slope.as<double>();
        const double middle = shadow.empty() ? 0 : dot(slope, middleVoxel) + map.column.offset;
        // The steps are negative because the plane's transform is a forward one.
        views_.push_back({static_cast<float>(-slope.x * layout_.cellsX / period),
                          static_cast<float>(-slope.y * layout_.cellsY / period), shadow.firstColumn, shadow.endColumn,
                          static_cast<int>(std::round(middle)), static_cast<float>(middle - std::round(middle))});
    }
}

GriddingTask GriddingPlan::task(const Geometry& filtered, Range views, const Grid& slab, Index pairs) const {
    GriddingLayout layout = layout_;
    const Affine row = viewMaps(filtered.withViews({0, 1}), slab).front().row;
    layout.firstRow = row.offset;
    layout.rowStep = row.slope.z;
    return {layout, std::span(views_).subspan(views.begin, views.size()), response_, gainsX_, gainsY_, pairs};
}

Index bytesForCpuThreads(const GriddingLayout& layout) {
    constexpr Index widestComplexVector = 128;
    return tbb::this_task_arena::max_concurrency() * layout.vectorsForThread() * widestComplexVector;
}

}  // namespace tomodesk
