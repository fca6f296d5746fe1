// Air is a level stretch at a side of the frames, as bright as any, from which the sample rises. The side of a sample
// that is wider than the detector slopes instead.
#include "engine/estimate/air_patches.hpp"

#include "engine/align/reduced_views.hpp"
#include "engine/core/noise.hpp"
#include "engine/estimate/glance.hpp"

namespace tomodesk {
namespace {

/// A patch is read from every view, so it is small.
constexpr Index mostBands = 5, mostRows = 8, mostColumns = 48, mostBlocks = 160;

using Profile = std::vector<float>;

/// Some rows, averaged, in blocks of columns.
struct Band {
    Range rows;
    std::vector<Profile> views;
};

/// Those nearest to the middle come first.
std::vector<Band> readBands(const Array& integrals, Index block, Progress& progress) {
    const Shape shape = integrals.shape();
    const Index count = std::clamp<Index>(shape.rows / mostRows, 1, mostBands), height = std::min(mostRows, shape.rows);
    std::vector<Range> rows(count);
    for (Index k = 0; k < count; ++k) {
        const Range share = Range{0, shape.rows}.share(k, count);
        rows[k] = Range{0, height}.shifted(share.begin + (share.size() - height) / 2);
    }
    const auto read =
        align::ReducedViews::read(integrals, align::evenlySpread(shape.planes, shape.planes), rows, block, progress);
    std::vector<Band> bands(count);
    for (Index k = 0; k < count; ++k) {
        bands[k].rows = rows[k];
        for (const align::Image& image : read.images) bands[k].views.emplace_back(image.row(k), image.row(k + 1));
    }
    std::ranges::stable_sort(bands, {},
                             [&](const Band& band) { return std::abs(band.rows.begin + band.rows.end - shape.rows); });
    return bands;
}

Profile meanProfile(const std::vector<Profile>& views) {
    Profile mean(views.front().size());
    for (const Profile& view : views)
        for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += view[k] / views.size();
    return mean;
}

/// The deviation of a block, from second differences near the start of the profiles.
float noiseOf(std::span<const Profile> profiles) {
    std::vector<float> bends;
    for (const Profile& profile : profiles)
        for (std::size_t k = 1; k + 1 < profile.size() && k < std::max<std::size_t>(profile.size() / 8, 8); ++k)
            bends.push_back(std::abs(profile[k - 1] - 2 * profile[k] + profile[k + 1]));
    return static_cast<float>(median(bends) / unitSecondDifference);
}

/// How many blocks at the start of the profiles are air; 0 if too few are.
Index airBlocks(const std::vector<Profile>& views, float lowest, float highest) {
    const Profile mean = meanProfile(views);
    const Index count = std::ssize(mean), fewest = std::max<Index>(3, ceilDiv(count, 40));
    const auto startOf = [&](const Profile& profile) {
        return static_cast<float>(meanOf(std::span(profile).first(fewest)));
    };
    const float level = startOf(mean), steadyNoise = noiseOf({&mean, 1});
    const float tolerance = std::max(0.02f * (quantile(mean, 0.75) - level), 0.001f) + 3 * steadyNoise;
    if (highest - level < 12 * tolerance || level - lowest > 0.05f * (highest - level) + tolerance) return 0;
    Index end = 0;
    while (end < count && std::abs(mean[end] - mean[0]) <= 1.4f * tolerance) ++end;
    // Only a patch that is darker than the flat could be the sample. A slope would rise no more beyond it than within.
    const float beyond = *std::max_element(mean.begin(), mean.begin() + std::min(2 * end + 1, count)) - level;
    if (level > 0.02f && beyond < 4.5f * tolerance && 4 * end < count) return 0;
    const float wobble = 2 * tolerance + 5 * noiseOf(views);
    for (const Profile& view : views) {
        const float own = startOf(view);
        end = std::find_if(view.begin(), view.begin() + end, [&](float value) { return value - own > wobble; }) -
              view.begin();
    }
    return end > fewest ? end : 0;
}

double spreadOf(const std::vector<float>& values) {
    const double mean = meanOf(values);
    double sum = 0;
    for (const float value : values) sum += (value - mean) * (value - mean);
    return std::sqrt(sum / values.size());
}

/// A plate that sweeps over the patch darkens it evenly, as a dip of the beam does. But a sample stays in view, and
/// keeps its mass, once the true level of the air is taken off.
bool followsTheBeam(const AirPatch& patch, const std::vector<Band>& bands) {
    std::vector<float> masses, mended, peaks;
    for (std::size_t view = 0; view < patch.levels.size(); ++view) {
        float mass = 0, peak = 0;
        for (const Band& band : bands) {
            mass += meanOf(band.views[view]) / bands.size();
            peak = std::max(peak, std::ranges::max(band.views[view]) - patch.levels[view]);
        }
        masses.push_back(mass);
        mended.push_back(mass - patch.levels[view]);
        peaks.push_back(peak);
    }
    return spreadOf(mended) <= 1.05 * spreadOf(masses) + 2 * patch.noise &&
           (spreadOf(patch.levels) < 3 * patch.noise || std::ranges::min(peaks) > 0.25f * median(peaks));
}

}  // namespace

AirInView findAir(const Array& integrals, Progress& progress) {
    constexpr Index fewestBlocks = 16;
    const Shape shape = integrals.shape();
    const Index block = ceilDiv(shape.columns, mostBlocks), blocks = shape.columns / block;
    if (blocks < fewestBlocks) return {};
    std::vector<Band> bands = readBands(integrals, block, progress);
    AirInView air{.brightest = std::vector<float>(shape.planes, INFINITY)};
    float lowest = INFINITY, highest = -INFINITY;
    for (const Band& band : bands) {
        const Profile mean = meanProfile(band.views);
        lowest = std::min(lowest, quantile(mean, 0.02));
        for (Index view = 0; view < shape.planes; ++view)
            air.brightest[view] = std::min(air.brightest[view], quantile(band.views[view], 0.03));
        std::vector<float> peaks(shape.planes);
        std::ranges::transform(band.views, peaks.begin(), [](const Profile& view) { return quantile(view, 0.99); });
        highest = std::max(highest, median(peaks));
    }
    air.contrast = highest - lowest;
    for (Band& band : bands)
        for (const bool left : {true, false}) {
            if (!left) std::ranges::for_each(band.views, std::ranges::reverse);
            // The inner part is a margin against the views that were not looked at.
            const Index used =
                std::min(2 * airBlocks(band.views, lowest, highest) / 3, std::max<Index>(mostColumns / block, 2));
            if (used == 0) continue;
            const Range columns = Range{0, used * block}.shifted(left ? 0 : (blocks - used) * block);
            AirPatch& patch = air.patches.emplace_back(Patch{columns, band.rows});
            for (const Profile& view : band.views) patch.levels.push_back(meanOf(std::span(view).first(used)));
            // The logarithm of noisy counts is too high, by half their variance.
            const float noise = noiseOf(band.views);
            patch.noise = noise / std::sqrt(used) + noise * noise * block * band.rows.size() / 4;
        }
    std::erase_if(air.patches, [&](const AirPatch& patch) { return !followsTheBeam(patch, bands); });
    return air;
}

}  // namespace tomodesk
