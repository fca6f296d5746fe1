#include "engine/run/volume/shaping.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/volume/analysis.hpp"
#include "engine/volume/segment/sample_lines.hpp"
#include "engine/volume/shape/filters.hpp"
#include "engine/volume/shape/gaps.hpp"
#include "engine/volume/shape/resampling.hpp"
#include "engine/volume/shape/value_scale.hpp"

namespace tomodesk {
namespace {

Vec3 vectorAt(const Numbers& numbers, std::size_t first = 0) {
    return {numbers[first], numbers[first + 1], numbers[first + 2]};
}

Vec3 sidesOf(Shape size) {
    return Vector3<Index>{size.columns, size.rows, size.planes}.as<double>();
}

bool isOn(const Job& job, const Key<std::string>& key) {
    return job.get(key).value_or("off") != "off";
}

bool turns(const Job& job) {
    return isOn(job, keys::principalAxes) || job.get(keys::turn).value_or(Numbers(3)) != Numbers(3);
}

/// The same field of view, to the nearest voxel.
Grid withVoxel(const Grid& grid, Vec3 voxel, const Option& option) {
    Vec3 counts = scaled(sidesOf(grid.size), grid.voxel);
    for (int axis = 0; axis < 3; ++axis) counts[axis] = std::max(1.0, std::round(counts[axis] / voxel[axis]));
    if (std::max({counts.x, counts.y, counts.z}) > keys::size.limits.most)
        throw OptionError(option, "at {} mm the volume takes {}x{}x{} voxels; give a larger voxel", voxel.x, counts.x,
                          counts.y, counts.z);
    const auto whole = counts.as<Index>();
    return Grid::centred({whole.x, whole.y, whole.z}, voxel, grid.middle());
}

std::string extentText(const Grid& grid) {
    const Vec3 low = grid.corners(0.5).front(), high = grid.corners(0.5).back();
    return fmt::format("x {:.6g} to {:.6g}, y {:.6g} to {:.6g} and z {:.6g} to {:.6g} mm", low.x, high.x, low.y, high.y,
                       low.z, high.z);
}

Grid typedGrid(const Grid& whole, const Job& job) {
    Vec3 voxel = whole.voxel;
    Shape size = whole.size;
    if (const auto sides = job.get(keys::voxelSize)) voxel = vectorAt(*sides);
    if (const auto counts = job.get(keys::size)) {
        const auto each = vectorAt(*counts).as<Index>();
        size = {each.x, each.y, each.z};
    } else {
        size = withVoxel(whole, voxel, keys::voxelSize).size;
    }
    const auto center = job.get(keys::volumeCenter);
    const Grid grid = Grid::centred(size, voxel, center ? vectorAt(*center) : whole.middle());
    const Vec3 apart = grid.middle() - whole.middle(),
               sides = scaled(sidesOf(size), voxel) + scaled(sidesOf(whole.size), whole.voxel);
    for (int axis = 0; axis < 3; ++axis)
        if (2 * std::abs(apart[axis]) >= sides[axis])
            throw OptionError(keys::volumeCenter, "a grid of {} misses the volume, which spans {}", extentText(grid),
                              extentText(whole));
    return grid;
}

Grid cropped(const Grid& grid, const Numbers& box) {
    Vec3 first;
    Vector3<Index> counts;
    for (int axis = 0; axis < 3; ++axis) {
        const double low = box[2 * axis], high = box[2 * axis + 1], rounding = 1e-6;
        if (low > high) throw OptionError(keys::crop, "{0}0, {1}, must not be above {0}1, {2}", "XYZ"[axis], low, high);
        const auto indexOf = [&](double place) { return (place - grid.origin[axis]) / grid.voxel[axis]; };
        first[axis] = std::max(std::ceil(indexOf(low) - rounding), 0.0);
        const double last = std::min(std::floor(indexOf(high) + rounding), sidesOf(grid.size)[axis] - 1);
        if (last < first[axis])
            throw OptionError(keys::crop, "{} from {} to {} holds no voxel; the volume spans {}", "xyz"[axis], low,
                              high, extentText(grid));
        counts[axis] = static_cast<Index>(last - first[axis]) + 1;
    }
    return {{counts.x, counts.y, counts.z}, grid.voxel, grid.position(first)};
}

void checkRoom(const Grid& grid, const Option& option, const VolumeMemory& memory) {
    const Vec3 sides = sidesOf(grid.size);
    const double bytes = sizeof(float) * sides.x * sides.y * sides.z;
    std::error_code unknown;
    const double free = static_cast<double>(space(memory.scratch(), unknown).available);
    if (bytes > std::max(free, 1.0 * availableHostMemory()))
        throw OptionError(option, "{} voxels take {}, and {} has {} free", shapeText(grid.size), byteCountText(bytes),
                          memory.scratch().string(), byteCountText(free));
}

bool liesWithin(const Grid& inner, const Grid& outer) {
    const Vec3 sides = sidesOf(outer.size);
    return std::ranges::all_of(inner.corners(), [&](Vec3 corner) {
        const Vec3 away = outer.indexAt(corner) * 2 + Vec3{1, 1, 1} - sides;
        return std::abs(away.x) <= sides.x && std::abs(away.y) <= sides.y && std::abs(away.z) <= sides.z;
    });
}

/// For the voxels of `to` that lie beyond the volume. Other programs put air at any level.
float airOf(ShapedVolume& volume, const Grid& to, const VolumeMemory& memory, Progress& progress) {
    if (liesWithin(to, volume.grid) || !volume.unit.empty()) return volume.unit == "HU" ? -1000 : 0;
    volume.values = memory.readable(volume.values, progress);
    const auto levels = findMaterialLevels(volume.values, volume.grid, {}, memory, progress);
    if (!levels) return 0;
    constexpr double nearZero = 0.02;
    return std::abs(levels->air) < nearZero * std::abs(levels->material - levels->air) ? 0 : levels->air;
}

/// Corners that hold one value far from the air's would blend into a false surface.
void fillCornersWithAir(ShapedVolume& volume, const VolumeMemory& memory, Progress& progress) {
    constexpr double farFromAir = 0.2;
    volume.values = memory.readable(volume.values, progress);
    if (!findPadding(volume.values)) return;
    const auto levels = findMaterialLevels(volume.values, volume.grid, {}, memory, progress);
    if (levels && levels->padding &&
        std::abs(*levels->padding - levels->air) > farFromAir * (levels->material - levels->air))
        volume.values = withoutPadding(volume.values, *levels);
}

void regrid(ShapedVolume& volume, const Job& job, bool typed, const VolumeMemory& memory, Progress& progress) {
    if (isOn(job, keys::principalAxes)) {
        progress.beginStage("find the axes");
        volume.grid = turnedGrid(volume.grid, findPrincipalTurn(volume, job, memory, progress));
    }
    if (const auto degrees = job.get(keys::turn)) volume.grid = turnedGrid(volume.grid, vectorAt(*degrees));
    Grid to = uprightGrid(volume.grid);
    if (typed) to = typedGrid(to, job);
    if (const auto box = job.get(keys::crop)) to = cropped(to, *box);
    if (const auto side = job.get(keys::resample)) to = withVoxel(to, {*side, *side, *side}, keys::resample);
    const std::initializer_list<OptionId> causes{keys::resample, keys::size, keys::voxelSize, keys::turn};
    const auto* cause = std::ranges::find_if(causes, [&](OptionId each) { return job.has(each); });
    checkRoom(to, cause != causes.end() ? *cause : OptionId(keys::scratch), memory);
    progress.beginStage("resample");
    Progress quiet({}, &progress);
    const float air = airOf(volume, to, memory, quiet);
    if (to == volume.grid) return;
    const auto resample = [&](const Array& values, float outside, Progress& heard) {
        return resampled(values, volume.grid, to, outside, memory, heard);
    };
    volume.values = averagedAroundGaps(volume.values, air, resample, NewGaps::whereMostAreGaps, memory, progress);
    if (!liesWithin(to, volume.grid)) volume.original = volume.grid;
    volume.grid = to;
}

double filterSize(const Job& job) {
    constexpr double largest = 3;
    const double size = job.get(keys::denoiseSize).value_or(1);
    if (job.get(keys::denoise) == "median" && (size != std::floor(size) || size > largest))
        throw OptionError(keys::denoiseSize, "the median takes 1, 2 or 3, not {}", size);
    if (job.get(keys::denoise) == "bilateral" && size > largest)
        throw OptionError(keys::denoiseSize, "the bilateral filter takes up to 3, not {}", size);
    return size;
}

Array denoised(const Array& values, const Job& job, const VolumeMemory& memory, Progress& progress) {
    progress.beginStage("denoise");
    const double size = filterSize(job);
    if (job.get(keys::denoise) == "gaussian") return gaussianAroundGaps(values, size, memory, progress);
    if (job.get(keys::denoise) == "median") return medianFiltered(values, static_cast<int>(size), memory, progress);
    Progress quiet({}, &progress);
    const auto typed = job.get(keys::denoiseRange);
    return bilateralFiltered(values, size, typed ? *typed : 6 * findNoise(values, memory, quiet), memory, progress);
}

std::array<double, 2> distinctPair(const Numbers& pair, const Option& option) {
    if (static_cast<float>(pair[0]) == static_cast<float>(pair[1]))
        throw OptionError(option, "both references have the value {:.7g}, so they give no scale", pair[0]);
    return {pair[0], pair[1]};
}

std::array<double, 2> knownValues(const Job& job) {
    if (!job.has(keys::references) && !job.has(keys::referenceRegions))
        throw OptionError(keys::calibrateTo, "it needs {} or {}", keys::references, keys::referenceRegions);
    const Numbers airAndWater = job.get(keys::calibrateTo) == "hounsfield" ? Numbers{-1000, 0} : Numbers{0, 1};
    return distinctPair(job.get(keys::referenceValues).value_or(airAndWater), keys::referenceValues);
}

std::array<double, 2> referencesIn(const ShapedVolume& volume, const Job& job) {
    if (const auto typed = job.get(keys::references)) return distinctPair(*typed, keys::references);
    const Numbers balls = job.get(keys::referenceRegions).value();
    if (balls.back() <= 0) throw OptionError(keys::referenceRegions, "RADIUS, {}, must be above 0", balls.back());
    const auto mean = [&](std::size_t first) {
        return blaming(keys::referenceRegions,
                       [&] { return meanInBall(volume.values, volume.grid, vectorAt(balls, first), balls.back()); });
    };
    return distinctPair({mean(0), mean(3)}, keys::referenceRegions);
}

void calibrate(ShapedVolume& volume, const Job& job, const VolumeMemory& memory, Progress& progress) {
    progress.beginStage("calibrate");
    const std::array<double, 2> found = referencesIn(volume, job), known = knownValues(job);
    if (!job.has(keys::referenceValues) && found[0] > found[1])
        throw OptionError(job.has(keys::references) ? keys::references : keys::referenceRegions,
                          "air comes first and water second, but {:.6g} is above {:.6g}; swap them, or give {}",
                          found[0], found[1], keys::referenceValues);
    volume.values = linearlyMapped(volume.values, found, known, memory, progress);
    volume.unit = job.get(keys::calibrateTo) == "hounsfield" ? "HU" : "g/cm3";
}

}  // namespace

VolumeMemory volumeMemory(const Job& job) {
    std::filesystem::path scratch = Budget::usualScratch();
    const auto output = job.outputs.contains(keys::output) ? job.outputs.find(keys::output) : job.outputs.begin();
    if (output != job.outputs.end()) scratch = resolvedOutput(output->second).parent_path();
    return VolumeMemory(job.get(keys::memoryLimit), job.get(keys::scratch).value_or(scratch));
}

Volume openSourceVolume(const std::filesystem::path& path, const Job& job, Progress& progress) {
    Volume volume = openVolume(path, progress);
    if (!volume.voxelStated && !job.has(keys::lengthScale))
        progress.warn(fmt::format("{} gives no voxel size, so a voxel counts as 1 mm; give its size in mm as {}.",
                                  path.string(), keys::lengthScale));
    return volume;
}

bool shapesVolume(const Job& job) {
    return job.get(keys::lengthScale).value_or(1) != 1 || turns(job) || job.has(keys::crop) ||
           job.has(keys::resample) || isOn(job, keys::denoise) || isOn(job, keys::calibrateTo);
}

void checkShaping(const Job& job) {
    filterSize(job);
    if (isOn(job, keys::calibrateTo)) knownValues(job);
}

void checkShapingApplies(const Job& job, Command command) {
    const auto chosen = [&](const Option& option) { return job.find(option); };
    for (const auto& [option, value] : job.values())
        if (const std::string why = unavailability(option, command, chosen);
            option->step == Step::shape && !why.empty())
            throw OptionError(option, "{}", why);
}

ShapedVolume shapeVolume(ShapedVolume volume, const Job& job, const VolumeMemory& memory, Progress& progress,
                         Command command) {
    checkShaping(job);
    const double scale = job.get(keys::lengthScale).value_or(1);
    volume.grid.voxel = volume.grid.voxel * scale;
    volume.grid.origin = volume.grid.origin * scale;
    const bool typed =
        command == Command::convert && (job.has(keys::size) || job.has(keys::voxelSize) || job.has(keys::volumeCenter));
    const bool regrids = typed || turns(job) || job.has(keys::resample);
    if (regrids || isOn(job, keys::denoise) || (job.has(keys::crop) && command == Command::measure)) {
        Progress quiet({}, &progress);
        fillCornersWithAir(volume, memory, quiet);
    }
    if (regrids || job.has(keys::crop)) regrid(volume, job, typed, memory, progress);
    if (isOn(job, keys::denoise)) volume.values = denoised(volume.values, job, memory, progress);
    if (isOn(job, keys::calibrateTo)) calibrate(volume, job, memory, progress);
    return volume;
}

ShapedVolume uprightVolume(ShapedVolume volume, const VolumeMemory& memory, Progress& progress) {
    regrid(volume, Job(), false, memory, progress);
    return volume;
}

Vec3 findPrincipalTurn(const ShapedVolume& volume, const Job& job, const VolumeMemory& memory, Progress& progress) {
    // The job's limits follow the turn, and its threshold follows any calibration.
    Job largest = Job().setText(keys::keep, "largest");
    if (const auto threshold = job.get(keys::threshold); threshold && !isOn(job, keys::calibrateTo))
        largest.set(keys::threshold, *threshold);
    return blaming(keys::principalAxes, [&] {
        return principalTurn(segmentVolume(volume, largest, memory, progress).segmentation, progress);
    });
}

}  // namespace tomodesk
