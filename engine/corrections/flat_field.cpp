#include "engine/corrections/flat_field.hpp"

#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "engine/corrections/dead_pixels.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// A level for every pixel, or the mean of the images. Each image must be above `floor` somewhere, if that is given.
std::vector<float> average(const Reference& reference, Shape stored, const Framing& framing,
                           const std::vector<float>* floor, Progress& progress) {
    const Index pixels = framing.framed(stored).planeSize();
    if (reference.level || !reference.images) return std::vector<float>(pixels, reference.level.value_or(0));
    const Shape shape = reference.images.shape();
    require(shape.columns == stored.columns && shape.rows == stored.rows && shape.planes > 0,
            "flats and darks are shaped as the frames");
    const Array images = framed(reference.images, framing);
    std::vector<double> sums(pixels);
    std::mutex mutex;
    forEachInOrder(shape.planes, progress, [&](Index plane) {
        const std::vector<float> image = images.planes({plane, plane + 1}).values();
        if (floor != nullptr && std::ranges::equal(image, *floor, std::not_fn(std::greater())))
            throw OptionError(keys::flat,
                              "image {} of {} has no pixel above the dark level; were the flat and the dark swapped, "
                              "or was the beam off?",
                              plane + 1, shape.planes);
        const std::scoped_lock lock(mutex);
        std::ranges::transform(sums, image, sums.begin(), std::plus());
    });
    std::vector<float> means(pixels);
    std::ranges::transform(sums, means.begin(), [&](double sum) { return sum / shape.planes; });
    return means;
}

/// What the brightest parts of a few frames show. Medians of short runs keep out noise and hot pixels.
double estimateAirLevel(const Array& stored, float masked, Progress& progress) {
    constexpr Index sampledPixels = Index{1} << 21, fewestViews = 5;
    constexpr double quantile = 0.98;
    const Shape shape = stored.shape();
    const Index views = std::min(shape.planes, std::max(fewestViews, sampledPixels / shape.planeSize()));
    const Index run = std::clamp(shape.columns / 16, Index{1}, Index{15});
    std::vector<float> medians;
    std::mutex mutex;
    forEachInOrder(views, progress, [&](Index sample) {
        const Index view = sample * shape.planes / views;
        std::vector<float> values = stored.planes({view, view + 1}).values(), found;
        std::erase_if(values, [&](float value) { return !std::isfinite(value) || value >= masked; });
        for (auto first = values.begin(); values.end() - first >= run; first += run)
            found.push_back(ranked(std::span(first, run), run / 2));
        const std::scoped_lock lock(mutex);
        medians.insert(medians.end(), found.begin(), found.end());
    });
    return medians.empty() ? 0 : ranked(medians, static_cast<Index>(quantile * medians.size()));
}

Array planeOf(const std::vector<float>& values, Shape frames) {
    Array plane = Array::allocate({frames.columns, frames.rows, 1});
    std::ranges::copy(values, plane.block().data);
    return plane;
}

Index countDead(const Array& open) {
    return std::ranges::count_if(std::span(open.block().data, open.shape().count()),
                                 [](float value) { return std::isnan(value); });
}

FlatField wholeField(const Array& stored, const Preparation& preparation, Progress& progress) {
    const Shape shape = stored.shape();
    const Progress::Part unmeasured(progress, 0, 0);
    const std::vector<float> dark = average(preparation.dark, shape, {}, nullptr, progress);
    FlatField field{planeOf(dark, shape)};
    Reference flat = preparation.flat;
    if (!flat.level && !flat.images)
        flat.level = field.estimatedAir = estimateAirLevel(stored, alwaysMasked(preparation.fullScale), progress);
    field.open = planeOf(average(flat, shape, {}, &dark, progress), shape);
    const std::span open(field.open.block().data, dark.size());
    std::ranges::transform(open, dark, open.begin(), [](float bright, float unlit) {
        return bright > unlit && std::isfinite(bright - unlit) ? bright - unlit : NAN;
    });
    if (countDead(field.open) == shape.planeSize())
        throw InputError(
            "{} is nowhere above the dark level, which is {:.6g} in the first pixel",
            field.estimatedAir
                ? fmt::format("there is no {}, and the brightest level in the frames, {:.6g},", keys::flat, *flat.level)
            : flat.level ? fmt::format("{} {}", keys::flat, *flat.level)
                         : fmt::format("the mean of {}", keys::flat),
            dark[0]);
    if (!flat.level) markUnresponsive(field.open.block());
    markStuck(stored, field.dark.block(), !flat.level, preparation.fullScale, field.open.block(), progress);
    field.deadPixels = countDead(field.open);
    return field;
}

}  // namespace

FlatField SharedFlatField::get(const Array& stored, const Preparation& preparation, Progress& progress) {
    const std::scoped_lock lock(mutex_);
    if (!field_) field_ = wholeField(stored, preparation, progress);
    return *field_;
}

FlatField makeFlatField(const Array& stored, const Preparation& preparation, Progress& progress) {
    FlatField field = preparation.sharedField ? preparation.sharedField->get(stored, preparation, progress)
                                              : wholeField(stored, preparation, progress);
    if (field.estimatedAir)
        progress.warn(fmt::format(
            "There is no {}, and no even air in view, so the brightest level in the frames, {:.6g}, is taken for air; "
            "give {} for true values, or {} attenuation if the frames are logarithms already.",
            keys::flat, *field.estimatedAir, keys::flat, keys::values));
    const Framing framing = preparation.framing.ofReferences();
    if (framing == Framing()) return field;
    for (Array* table : {&field.dark, &field.open}) {
        const Array part = framed(*table, framing);
        *table = Array::allocate(part.shape());
        copyValues(part, *table);
    }
    field.deadPixels = countDead(field.open);
    return field;
}

FlatSeries makeFlatSeries(const Array& stored, const Preparation& preparation, const FlatField& field,
                          Progress& progress) {
    const std::vector<double>& times = preparation.corrections.of(correction::flatTimes);
    const Array& flats = preparation.flat.images;
    require(flats && flats.shape().planes == std::ssize(times) && std::ranges::is_sorted(times),
            "each flat has a time");
    const Framing framing = preparation.framing.ofReferences();
    FlatSeries series;
    std::ranges::unique_copy(times, std::back_inserter(series.times));
    const Shape frame = framing.framed(stored.shape());
    series.gains = Array::allocate({frame.columns, frame.rows, std::ssize(series.times)});
    for (Index k = 0; k < std::ssize(series.times); ++k) {
        const auto [first, last] = std::ranges::equal_range(times, series.times[k]);
        const Reference group{.images = flats.planes({first - times.begin(), last - times.begin()})};
        const std::vector<float> mean = average(group, stored.shape(), framing, nullptr, progress);
        float* gains = series.gains.block().row(k, 0);
        for (Index pixel = 0; pixel < frame.planeSize(); ++pixel) {
            const float gain = (mean[pixel] - field.dark.block().data[pixel]) / field.open.block().data[pixel];
            gains[pixel] = gain > 0 && std::isfinite(gain) ? gain : 1;
        }
    }
    return series;
}

}  // namespace tomodesk
