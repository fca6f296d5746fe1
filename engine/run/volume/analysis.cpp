#include "engine/run/volume/analysis.hpp"

#include <algorithm>

#include "engine/volume/segment/sample_lines.hpp"
#include "engine/volume/shape/filters.hpp"

namespace tomodesk {
namespace {

void checkRises(const Option& option, const Numbers& numbers, std::size_t first) {
    if (!(numbers[first] < numbers[first + 1]))
        throw OptionError(option, "{}, {}, must be below {}, {}", option.parts[first], numbers[first],
                          option.parts[first + 1], numbers[first + 1]);
}

void checkSelection(const VolumeLimit& limit, const Grid& grid, Progress& progress) {
    const std::array<Range, 3> bounds = boundsOf(limit, grid);
    if (bounds[0].empty()) {
        const auto [first, last] = std::pair(grid.corners(0.5).front(), grid.corners(0.5).back());
        throw OptionError(
            limit.box ? keys::limitBox : keys::limitCylinder,
            "the selection is empty; the volume reaches from {:.6g},{:.6g},{:.6g} to {:.6g},{:.6g},{:.6g} mm", first.x,
            first.y, first.z, last.x, last.y, last.z);
    }
    if (std::ranges::min(bounds, {}, &Range::size).size() < 3)
        progress.warn("The volume or the selection is under three voxels thick, so no pore in it can be closed.");
}

/// Noise that crosses a typed threshold makes pores and roughness that the sample doesn't have.
void warnOfSpecks(const Segmentation& segmentation, Progress& progress) {
    if (segmentation.specks > std::max<Index>(segmentation.selectedVoxels / 1000, 100))
        progress.warn(fmt::format("The threshold lies in the noise: it leaves {} specks under {}. Filter with {}.",
                                  segmentation.specks, keys::smallest, keys::denoise));
}

}  // namespace

VolumeLimit volumeLimit(const Job& job) {
    VolumeLimit limit;
    if (const auto box = job.get(keys::limitBox)) {
        for (const std::size_t first : {0, 2, 4}) checkRises(keys::limitBox, *box, first);
        limit.box = {{(*box)[0], (*box)[2], (*box)[4]}, {(*box)[1], (*box)[3], (*box)[5]}};
    }
    if (const auto cylinder = job.get(keys::limitCylinder)) {
        if (!((*cylinder)[2] > 0))
            throw OptionError(keys::limitCylinder, "RADIUS, {}, must be above 0", (*cylinder)[2]);
        checkRises(keys::limitCylinder, *cylinder, 3);
        limit.cylinder = {(*cylinder)[0], (*cylinder)[1], (*cylinder)[2], (*cylinder)[3], (*cylinder)[4]};
    }
    return limit;
}

Analysis segmentVolume(const ShapedVolume& volume, const Job& job, const VolumeMemory& memory, Progress& progress) {
    VolumeLimit limit = volumeLimit(job);
    limit.original = volume.original;
    checkSelection(limit, volume.grid, progress);
    progress.beginStage("threshold");
    Array values = memory.readable(volume.values, progress);
    Measures measures{.unit = volume.unit};
    const std::optional<double> typed = job.get(keys::threshold);
    std::optional<MaterialLevels> levels;
    if (!typed) {
        levels = measures.levels = findMaterialLevels(values, volume.grid, limit, memory, progress);
        if (!levels)
            throw InputError("the {} shows no second material, so there is no surface to find; if it has one, give {}",
                             limit.selects() ? "selection" : "volume", keys::threshold);
        if (!job.has(keys::denoise)) measures.smoothing = levels->smoothing();
    } else if (const auto padding = findPadding(values); padding && *padding >= *typed) {
        levels = findLevelsAround(*typed, values, volume.grid, limit, memory, progress);
    }
    measures.threshold = typed ? *typed : levels->threshold();
    // Smoothing would spread the padding into the sample.
    if (measures.smoothing > 0 || (levels && levels->padding && *levels->padding >= measures.threshold))
        values = withoutPadding(values, *levels);
    if (measures.smoothing > 0) {
        progress.beginStage("denoise");
        values = gaussianAroundGaps(values, measures.smoothing, memory, progress);
    }
    progress.beginStage("segment");
    const auto smallest = static_cast<Index>(job.get(keys::smallest).value_or(SegmentSettings().smallestVoxels));
    Segmentation segmentation = segment(
        values, volume.grid, {measures.threshold, limit, job.get(keys::keep) == "largest", smallest}, memory, progress);
    measures.specks = segmentation.specks;
    warnOfSpecks(segmentation, progress);
    return {std::move(segmentation), std::move(measures)};
}

Analysis analyzeVolume(const ShapedVolume& volume, const Job& job, const VolumeMemory& memory, Progress& progress) {
    Analysis analysis = segmentVolume(volume, job, memory, progress);
    progress.beginStage("measure");
    analysis.measures.porosity = measurePorosity(analysis.segmentation, memory, progress);
    return analysis;
}

}  // namespace tomodesk
