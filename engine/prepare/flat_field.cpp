#include "engine/prepare/flat_field.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "engine/core/errors.hpp"
#include "engine/core/in_order.hpp"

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
            throw InputError(
                "--flat: image {} of {} has no pixel above the dark level; were the flat and the dark swapped, or was "
                "the beam off?",
                plane + 1, shape.planes);
        const std::scoped_lock lock(mutex);
        std::ranges::transform(sums, image, sums.begin(), std::plus());
    });
    std::vector<float> means(pixels);
    std::ranges::transform(sums, means.begin(), [&](double sum) { return sum / shape.planes; });
    return means;
}

/// What the brightest parts of a few frames show. Medians of short runs keep out noise and hot pixels.
double estimateAirLevel(const Array& stored, Progress& progress) {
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
        std::erase_if(values, [](float value) { return !std::isfinite(value); });
        for (auto first = values.begin(); values.end() - first >= run; first += run) {
            std::nth_element(first, first + run / 2, first + run);
            found.push_back(first[run / 2]);
        }
        const std::scoped_lock lock(mutex);
        medians.insert(medians.end(), found.begin(), found.end());
    });
    if (medians.empty()) return 0;
    const auto level = medians.begin() + static_cast<Index>(quantile * medians.size());
    std::ranges::nth_element(medians, level);
    return *level;
}

}  // namespace

FlatField makeFlatField(const Array& stored, const Preparation& preparation, Progress& progress) {
    const Framing framing = preparation.framing.ofReferences();
    FlatField field;
    {
        const Progress::Part part(progress, 0, 0.5);
        field.dark = average(preparation.dark, stored.shape(), framing, nullptr, progress);
    }
    const Progress::Part part(progress, 0.5, 1);
    Reference flat = preparation.flat;
    const bool estimated = !flat.level && !flat.images;
    if (estimated) flat.level = estimateAirLevel(stored, progress);
    field.open = average(flat, stored.shape(), framing, &field.dark, progress);
    for (std::size_t pixel = 0; pixel < field.open.size(); ++pixel) {
        float& open = field.open[pixel];
        open -= field.dark[pixel];
        if (!(open > 0 && std::isfinite(open))) open = NAN, ++field.deadPixels;
    }

    const std::string source =
        estimated    ? fmt::format("there is no --flat, and the brightest level in the frames, {:.6g},", *flat.level)
        : flat.level ? fmt::format("--flat {}", *flat.level)
                     : "the mean of --flat";
    if (field.deadPixels == std::ssize(field.open))
        throw InputError("{} is nowhere above the dark level, which is {:.6g} in the first pixel", source,
                         field.dark[0]);
    if (estimated)
        progress.warn(source +
                      " was taken for air; give --flat for true values, or --values attenuation if the frames are "
                      "logarithms already");
    return field;
}

FlatSeries makeFlatSeries(const Array& stored, const Preparation& preparation, const FlatField& field,
                          Progress& progress) {
    const std::vector<double>& times = preparation.corrections.viewsBeforeFlat;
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
            const float gain = (mean[pixel] - field.dark[pixel]) / field.open[pixel];
            gains[pixel] = gain > 0 && std::isfinite(gain) ? gain : 1;
        }
    }
    return series;
}

}  // namespace tomodesk
