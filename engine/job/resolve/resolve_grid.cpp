// Which pixels are used, and the grid that follows from them.
#include <algorithm>

#include "engine/geometry/field.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/resolve/grid_warnings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/operator/fbp/view_weights.hpp"

namespace tomodesk {
namespace {

Range cropped(const ResolvedJob& job, const Key<Numbers>& name, Index count) {
    const auto ends = job.get(name);
    if (!ends) return {0, count};
    const auto first = static_cast<Index>((*ends)[0]), last = static_cast<Index>((*ends)[1]);
    if (first > last || last >= count)
        throw InputError("{}:{} must rise and lie within the frame's 0:{}", first, last, count - 1);
    return {first, last + 1};
}

std::vector<Index> chosenViews(const ResolvedJob& job) {
    const Index count = job.frames.planes, step = static_cast<Index>(job.get(keys::viewStep).value_or(1));
    const auto list = job.get(keys::skipViews);
    std::vector<Range> skipped = list ? indexRanges(keys::skipViews, *list) : std::vector<Range>();
    for (const Range range : skipped)
        if (range.end > count) throw InputError("there is no view {}; they run from 0 to {}", range.end - 1, count - 1);
    std::ranges::sort(skipped, {}, &Range::begin);
    skipped.push_back({count, count});
    std::vector<Index> views;
    Index next = 0;
    for (const Range range : skipped) {
        for (Index view = roundUp(next, step); view < range.begin; view += step) views.push_back(view);
        next = std::max(next, range.end);
    }
    if (views.empty()) throw InputError("none of the {} views is left", count);
    return views;
}

/// An unbinned pixel at the axis.
struct PixelAtAxis {
    double width = 0, height = 0;
    /// How far z changes from one row to the next.
    double rise = 0;
};

PixelAtAxis pixelAtAxis(const ResolvedJob& job) {
    if (const auto& scan = job.circular) {
        const double height = scan->pixelHeight / scan->magnification();
        return {scan->pixelWidth / scan->magnification(), height, std::abs(scan->tilt) > 90 ? height : -height};
    }
    const Geometry& geometry = job.scanGeometry;
    PixelAtAxis mean;
    for (const View& view : geometry.views) {
        const Vec3 normal = cross(view.u, view.v);
        const double shrink = geometry.beam == Beam::parallel
                                  ? 1
                                  : std::abs(dot(view.source, normal) / dot(view.source - view.middle, normal));
        const double across = shrink / geometry.viewCount(),
                     up = (geometry.beam == Beam::fan ? 1 : shrink) / geometry.viewCount();
        mean.width += length(view.u) * across;
        mean.height += length(view.v) * up;
        mean.rise += view.v.z * up;
    }
    return mean;
}

/// How far a helical scan rises, and the z of its middle.
struct Travel {
    double length = 0, middle = 0;
};

/// Vectors count as a helix if their views, near level, move further than FBP could take for a wobble.
Travel travelOfVectors(const Geometry& geometry, double height) {
    constexpr double wobble = 0.25;
    const DetectorAtAxis detector(geometry);
    if (!detector.steady) return {};
    std::vector<double> heights;
    for (const View& view : geometry.views) {
        const PixelRay central(geometry, view, detector.axis, 0.5 * (geometry.rows - 1));
        if (!central.nearLevel()) return {};
        heights.push_back(central.nearest().z);
    }
    const auto [least, most] = std::ranges::minmax(heights);
    return most - least > std::max(wobble * height, detector.height) ? Travel{most - least, (least + most) / 2}
                                                                     : Travel{};
}

Travel travelOf(const ResolvedJob& job, double height) {
    if (!job.circular)
        return job.estimates() && !job.has(keys::matrix) ? travelOfVectors(job.scanGeometry, height) : Travel{};
    const auto [least, most] = std::ranges::minmax(job.circular->angles);
    return {std::abs(job.circular->helicalPitch) * (most - least) / 360};
}

/// The columns that an offset detector sees besides its own, half a turn later.
double mirroredColumns(const ResolvedJob& job) {
    if (!job.estimates() || job.has(keys::matrix) || !isOffsetDetector(job.geometry)) return 0;
    return std::ceil(2 * std::abs(DetectorAtAxis(job.geometry).offset()) - 1e-6);
}

/// Enough that the rays are less than one and a half voxels apart.
double raysAlongPixel(const ResolvedJob& job, Vec3 pixel, Vec3 voxel, bool flat) {
    if (!job.estimates()) return 1;
    const double finest = std::max({pixel.x / voxel.x, pixel.y / voxel.y, flat ? 0 : pixel.z / voxel.z});
    return std::clamp(std::round(finest + 1e-6), 1.0, keys::detectorSupersampling.limits.most);
}

Vec3 vectorOf(const ResolvedJob& job, const Key<Numbers>& name) {
    const Numbers numbers = job.get(name).value();
    return {numbers[0], numbers[1], numbers[2]};
}

}  // namespace

bool resolveSelection(ResolvedJob& job) {
    Selection chosen{.bin = static_cast<Index>(job.get(keys::bin).value_or(1))};
    bool sound =
        attempt(job, keys::cropColumns, [&] { chosen.columns = cropped(job, keys::cropColumns, job.frames.columns); });
    sound &= attempt(job, keys::cropRows, [&] { chosen.rows = cropped(job, keys::cropRows, job.frames.rows); });
    sound &= attempt(job, keys::skipViews, [&] { chosen.views = chosenViews(job); });
    if (!sound || !attempt(job, keys::viewsPerVolume, [&] { resolveTimes(job, chosen.views); })) return false;
    if (chosen.columns.size() < chosen.bin) {
        addError(job,
                 OptionError(keys::bin, "{} is more than the {} columns in use", chosen.bin, chosen.columns.size()));
        return false;
    }
    chosen.columns.end -= chosen.columns.size() % chosen.bin;
    chosen.rows.end -= chosen.rows.size() % chosen.rowBin();
    job.selection = std::move(chosen);
    return true;
}

void resolveGrid(ResolvedJob& job) {
    const Selection& used = job.selection;
    const PixelAtAxis pixel = pixelAtAxis(job);
    const Vec3 binned{pixel.width * used.bin, pixel.width * used.bin, pixel.height * used.rowBin()};
    fill(job, keys::voxelSize, Numbers{binned.x, binned.y, binned.z});
    const Vec3 voxel = vectorOf(job, keys::voxelSize);

    const double width = pixel.width * (used.columns.size() + mirroredColumns(job) * used.bin);
    const Travel travel = travelOf(job, pixel.height * job.frames.rows);
    const double height = pixel.height * used.rows.size() + travel.length;
    // One row sees one plane; thinner slices above and below it would come out too faint.
    const bool flat = used.shape().rows == 1 && travel.length == 0;
    Numbers size{width / voxel.x, width / voxel.y, flat ? 1 : height / voxel.z};
    for (double& count : size) count = std::max(1.0, std::round(count));
    if (!job.has(keys::size) && std::ranges::max(size) > keys::size.limits.most)
        throw InputError("at {} mm the field of view takes {}x{}x{} voxels; give a larger voxel, or {}", voxel.x,
                         size[0], size[1], size[2], keys::size);
    fill(job, keys::size, size);
    fill(job, keys::detectorSupersampling, raysAlongPixel(job, binned, voxel, flat));

    const double levelRow = job.get(keys::centerRow).value_or(0.5 * (job.frames.rows - 1));
    const double rowsOff = 0.5 * (used.rows.begin + used.rows.end - 1) - levelRow;
    const bool sized = job.settings.at(keys::size).origin != Origin::fallback;
    const double level = (sized ? 0 : travel.middle) + rowsOff * pixel.rise;
    fill(job, keys::volumeCenter, Numbers{0, 0, level});
    const auto count = vectorOf(job, keys::size).as<Index>();
    job.grid = Grid::centred({count.x, count.y, count.z}, voxel, vectorOf(job, keys::volumeCenter));
    if (!job.has(keys::matrix)) warnOfGrid(job, {width, height, level});
}

}  // namespace tomodesk
