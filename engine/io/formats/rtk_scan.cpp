#include <fmt/ranges.h>

#include <algorithm>

#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/own_output.hpp"
#include "engine/io/rtk_geometry.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {

StoredScan openRtkScan(const std::filesystem::path& path, Progress& progress, const ScanReading& /*reading*/) {
    const Index views = RtkGeometry(path).viewCount();
    const std::filesystem::path folder = folderOf(path);
    std::vector<std::string> names = listFolder(folder).files;
    std::erase_if(names, [&](const std::string& name) {
        const FileFormat* format = formatNamed(name);
        return format == nullptr || format->reader.images == nullptr || isImageName(name) || isOwnOutput(folder / name);
    });
    // Other programs' volumes are often kept beside the projections.
    const auto namedOtherwise = [](const std::string& name) {
        return lowerCase(name).find("proj") == std::string::npos;
    };
    if (!std::ranges::all_of(names, namedOtherwise)) std::erase_if(names, namedOtherwise);
    if (names.size() != 1)
        throw InputError("{} has {} stacks beside it{}{}; open the projections, with {} {}", path.native(),
                         names.size(), names.empty() ? "" : ": ", fmt::join(names, ", "), keys::vectors,
                         path.filename().native());

    const ImageStack images = openImages(folder / names[0], {}, FileUse::readVolume, progress);
    if (images.values.shape().planes != views)
        throw InputError("{} describes {} projections, but {} holds {}", path.native(), views, names[0],
                         images.values.shape().planes);
    StoredScan scan = scanOfImages(images);
    scan.files.push_back(path);
    scan.format = "RTK, " + images.format;
    scan.geometry.vectorFile = absolute(path);
    // RTK takes integers as counts, and floats as they are.
    scan.geometry.lineIntegrals = images.type.kind == SampleType::Kind::floatingPoint;
    return scan;
}

}  // namespace tomodesk
