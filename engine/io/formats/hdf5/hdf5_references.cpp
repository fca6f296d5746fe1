#include "engine/io/formats/hdf5/hdf5_references.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/errors.hpp"
#include "engine/io/formats/images/file_series.hpp"
#include "engine/io/formats/scanners/data_exchange.hpp"
#include "engine/io/formats/scanners/nxtomo.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

using Datasets = std::vector<Hdf5File::Listed>;

/// Keeps those that pass, if any do.
template <class Test>
void prefer(Datasets& datasets, Test passes) {
    if (std::ranges::any_of(datasets, passes)) std::erase_if(datasets, std::not_fn(passes));
}

std::string chooseDataset(const Hdf5File& file, const std::filesystem::path& path, std::string_view option) {
    Datasets datasets = file.imageDatasets();
    if (datasets.empty()) throw InputError("{} holds no 2D or 3D dataset of numbers", path.native());
    // Tables of positions and times have two dimensions too.
    const Index largest = std::ranges::max(datasets, {}, &Hdf5File::Listed::pixels).pixels;
    prefer(datasets, [&](const auto& each) { return each.pixels >= largest / 4; });
    if (option == "--flat" || option == "--dark") {
        prefer(datasets, [](const auto& each) { return !lowerCase(each.name).ends_with("mask"); });
        prefer(datasets, [&](const auto& each) { return isNamedFor(option, each.name); });
    }
    if (datasets.size() == 1) return datasets[0].name;

    constexpr std::size_t mostShown = 8;
    std::vector<std::string> names(std::min(datasets.size(), mostShown));
    for (std::size_t index = 0; index < names.size(); ++index) names[index] = datasets[index].name;
    throw InputError("{} holds {} datasets that could be meant: {}{}; link the right one into a file of its own",
                     path.native(), datasets.size(), fmt::join(names, ", "),
                     datasets.size() > mostShown ? " and more" : "");
}

}  // namespace

ImageStack openHdf5References(const std::filesystem::path& path, std::string_view option, Progress& progress,
                              const ScanReading& reading) {
    const Hdf5File file(path, reading.cacheBytes);
    std::optional<ImageStack> images = dataExchangeReferences(file, option, progress, reading);
    if (!images) images = nxTomoReferences(file, option, progress);
    if (!images) images = file.images(chooseDataset(file, path, option));
    images->files = file.files();
    return std::move(*images);
}

}  // namespace tomodesk
