// Which datasets of an HDF5 file are the frames, the flats and the darks.
#include "engine/io/formats/hdf5/hdf5_layouts.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

using Datasets = std::vector<Hdf5File::Listed>;

/// Keeps those that pass, if any do.
template <class Test>
void prefer(Datasets& datasets, Test passes) {
    if (std::ranges::any_of(datasets, passes)) std::erase_if(datasets, std::not_fn(passes));
}

bool isNamedAsReference(const Hdf5File::Listed& dataset) {
    return meaningOf(dataset.name).trust >= NameMeaning::Trust::likely;
}

/// Flats or darks beside the frames of a file of no known layout; null if there are none.
Array namedReferences(const Hdf5File& file, const std::string& frames, Shape shape, OptionId option) {
    std::vector<Array> parts;
    for (const Hdf5File::Listed& each : file.imageDatasets())
        if (each.name != frames && each.pixels == shape.planeSize() && isNamedAsReference(each) &&
            isNamedFor(option, each.name))
            parts.push_back(asReferences(file.images(each.name), shape, file.subject(each.name)));
    return parts.empty() ? Array() : joinedPlanes(parts);
}

}  // namespace

std::string chooseDataset(const Hdf5File& file, OptionId option) {
    const std::filesystem::path& path = file.path();
    Datasets datasets = file.imageDatasets();
    if (!option) std::erase_if(datasets, [](const auto& each) { return !each.isStack; });
    if (datasets.empty())
        throw InputError("{} is neither Data Exchange nor NXtomo, and holds no {} dataset of numbers", path.native(),
                         !option ? "3D" : "2D or 3D");
    // Tables of positions and times have two dimensions too.
    const Index largest = std::ranges::max(datasets, {}, &Hdf5File::Listed::pixels).pixels;
    prefer(datasets, [&](const auto& each) { return each.pixels >= largest / 4; });
    if (option == keys::flat || option == keys::dark) {
        prefer(datasets, [](const auto& each) { return !lowerCase(each.name).ends_with("mask"); });
        prefer(datasets, [&](const auto& each) { return isNamedFor(option, each.name); });
    } else {
        prefer(datasets, std::not_fn(isNamedAsReference));
    }
    if (datasets.size() == 1) return datasets[0].name;

    constexpr std::size_t mostShown = 8;
    std::vector<std::string> names(std::min(datasets.size(), mostShown));
    for (std::size_t index = 0; index < names.size(); ++index) names[index] = datasets[index].name;
    throw InputError("{} holds {} datasets that could be meant: {}{}; link the right one into a file of its own",
                     path.native(), datasets.size(), fmt::join(names, ", "),
                     datasets.size() > mostShown ? " and more" : "");
}

/// A damaged file counts, so that its fault is reported.
bool mayHoldHdf5Scan(const std::filesystem::path& path) {
    try {
        const Hdf5File file(path, /*cacheBytes=*/0);
        return file.has("exchange/data") || std::ranges::any_of(file.groups(""), [&](const std::string& group) {
                   return file.attribute(group, "NX_class") == "NXentry";
               });
    } catch (const InputError&) {
        return true;
    }
}

StoredScan openHdf5Scan(const std::filesystem::path& path, Progress& progress, const ScanReading& reading) {
    const Hdf5File file(path, reading.cacheBytes);
    std::optional<StoredScan> known =
        file.has("exchange/data") ? openDataExchange(file, reading) : openNxTomo(file, progress);
    if (known && reading.sinograms.value_or(false))
        throw OptionError(keys::stackOrder, "{} states the order of its frames itself", path.native());
    if (known) return std::move(*known);
    if (file.has(hdf5VolumeName)) return scanOfImages(inViewOrder(openHdf5Volume(path, progress), {}, reading));
    const std::string frames = chooseDataset(file, {});
    StoredScan scan = scanOfImages(inViewOrder(file.images(frames), {}, reading));
    scan.flats = namedReferences(file, frames, scan.frames.shape(), keys::flat);
    scan.darks = namedReferences(file, frames, scan.frames.shape(), keys::dark);
    scan.files = file.files();
    return scan;
}

ImageStack openHdf5References(const std::filesystem::path& path, OptionId option, Progress& progress,
                              const ScanReading& reading) {
    const Hdf5File file(path, reading.cacheBytes);
    std::optional<ImageStack> images = dataExchangeReferences(file, option, progress, reading);
    if (!images) images = nxTomoReferences(file, option, progress);
    if (!images) images = file.images(chooseDataset(file, option));
    images->files = file.files();
    return std::move(*images);
}

}  // namespace tomodesk
