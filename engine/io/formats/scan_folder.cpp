#include <fmt/ranges.h>

#include <algorithm>

#include "engine/io/formats/file_series.hpp"
#include "engine/io/formats/image_formats.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/scanner_scan.hpp"
#include "engine/io/rtk_geometry.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

template <class Test>
Names those(Names names, Test test) {
    std::erase_if(names, [&](const std::string& name) { return !test(name); });
    return names;
}

std::string brief(const Names& names) {
    constexpr std::size_t mostShown = 4;
    return names.size() <= mostShown ? fmt::format("{}", fmt::join(names, ", "))
                                     : fmt::format("{} to {} ({} files)", names[0], names.back(), names.size());
}

InputError severalScans(const fs::path& folder, const Names& names) {
    return InputError("{} holds more than one scan: {}; name one of them", folder.native(), brief(names));
}

bool isReference(const std::string& name) {
    return isNamedFor("--flat", name) || isNamedFor("--dark", name);
}

/// Stricter than for files, since results are often kept in a subfolder that is named after the sample.
bool isReferenceFolder(const std::string& name) {
    std::string word = lowerCase(name);
    std::erase_if(word, [](char letter) { return letter < 'a' || letter > 'z'; });
    for (const std::string_view ending : {"s", "field"})
        if (word.ends_with(ending)) word.resize(word.size() - ending.size());
    return word == "flat" || word == "white" || word == "dark";
}

bool isPreview(const std::string& name) {
    const std::string lower = lowerCase(name);
    return lower.find("preview") != std::string::npos || lower.find("thumb") != std::string::npos;
}

/// Empty if there is none to go by. Each reconstruction by the maker's program leaves a copy with a longer name.
std::string chooseSettings(const fs::path& folder, const Names& files, Progress& progress) {
    Names all = those(files, [&](const std::string& name) {
        return hasExtension(name, ".xtekct") || hasExtension(name, ".pca") ||
               (hasExtension(name, ".log") && isSkyScanLog(folder / name));
    });
    if (all.empty()) return "";
    std::ranges::stable_sort(all, {}, [](const std::string& name) { return name.size(); });
    Names usable, frames;
    for (const std::string& name : all) {
        const Names own = scannerFrameNames(folder / name);
        if (own.empty()) continue;
        if (!frames.empty() && own != frames) throw severalScans(folder, {usable[0], name});
        usable.push_back(name), frames = own;
    }
    if (usable.empty() && std::ranges::count_if(files, isImageName) > 1) {
        progress.warn(fmt::format("{} is not used: the images beside it are not named as its frames",
                                  (folder / all[0]).native()));
        return "";
    }
    const std::string chosen = usable.empty() ? all[0] : usable[0];
    if (all.size() > 1)
        progress.warn(fmt::format("{} holds several settings files: {}; took {}", folder.native(), brief(all), chosen));
    return chosen;
}

/// The flats or darks among `images`, else in the subfolders that are named for them.
Names findReferences(const fs::path& folder, const Names& images, const Names& subfolders, const std::string& option) {
    const auto isNamed = [&](const std::string& name) { return isNamedFor("--" + option, name); };
    Names names = those(images, isNamed);
    if (names.empty())
        for (const std::string& subfolder : those(those(subfolders, isNamed), isReferenceFolder))
            for (const std::string& name : those(listFolder(folder / subfolder).files, isImageName))
                names.push_back(fs::path(subfolder) / name);
    return names;
}

/// A file that is a whole scan, or that leads to one; empty if there is none. A NeXus file comes before the HDF5 files
/// that hold its frames, and a Zeiss scan before those that measured its drift.
std::string chooseContainer(const fs::path& folder, const Names& files, bool hasImages) {
    Names found = those(files, [&](const std::string& name) {
        return hasExtension(name, ".nx") || hasExtension(name, ".nxs") ||
               (hasExtension(name, ".txrm") && !hasExtension(name, "_drift.txrm") &&
                !hasExtension(name, "_warmup.txrm")) ||
               (hasExtension(name, ".xml") && isRtkGeometry(folder / name));
    });
    if (found.empty() && !hasImages) found = those(files, isHdf5Name);
    if (found.size() > 1) throw severalScans(folder, found);
    return found.empty() ? "" : found[0];
}

}  // namespace

void addNamedReferences(Scan& scan, const fs::path& folder, const Names& files, const Names& subfolders,
                        const Names& frames, const OpenFiles& open) {
    const auto take = [&](const std::string& option, Array& references) {
        Names names = findReferences(folder, files, subfolders, option);
        if (names.empty()) return names;
        readUnlessReplaced(scan.geometry, option, [&] {
            for (const std::string& name : names) scan.files.push_back(folder / name);
            references = asReferences(open(names), scan.frames.shape(), folder / names[0]);
            scan.geometry.doubts.push_back(
                {option,
                 fmt::format("Going by their names, the {0}s are {1}; --{0} sets others.", option, brief(names))});
        });
        return names;
    };
    const Names flats = take("flat", scan.flats);
    if (scan.flats && scan.flats.shape().planes == std::ssize(flats) &&
        scan.frames.shape().planes == std::ssize(frames))
        scan.viewsBeforeFlat = placeFlatsByName(flats, frames);
    take("dark", scan.darks);
}

Scan openScanFolder(const fs::path& folder, Progress& progress, const ScanReading& reading) {
    const FolderListing listing = listFolder(folder);
    if (const std::string settings = chooseSettings(folder, listing.files, progress); !settings.empty())
        return openScan(folder / settings, progress, reading);

    const Names images = those(listing.files, isImageName);
    const Names kept = those(images, std::not_fn(isPreview)), frames = those(kept, std::not_fn(isReference));
    Scan scan;
    Names chosen;
    if (frames.size() > 1) {
        chosen = chooseFrames(folder, frames, progress);
        scan = scanOfImages(openImageFiles(folder, chosen, progress));
        if (kept != images) progress.warn(fmt::format("Left out as previews: {}", brief(those(images, isPreview))));
    } else {
        if (const std::string name = chooseContainer(folder, listing.files, !images.empty()); !name.empty())
            return openScan(folder / name, progress, reading);
        if (images.empty() &&
            std::ranges::any_of(listing.files, [](const std::string& name) { return hasExtension(name, ".raw"); }))
            throw InputError("{} holds files with no header; state their layout with --raw and --raw-size",
                             folder.native());

        const Names inner = those(listing.folders, [](const std::string& name) {
            const std::string lower = lowerCase(name);
            return lower.starts_with("proj") || lower.starts_with("radio") || lower == "tomo";
        });
        // Here "white" or "preview" may be the sample's name, or the one image may be a stack: only the frames are
        // taken.
        if (!frames.empty() || inner.size() != 1) return scanOfImages(openImageFolder(folder, "", progress));
        chosen = chooseFrames(folder / inner[0], listImages(folder / inner[0]), progress);
        scan = scanOfImages(openImageFiles(folder / inner[0], chosen, progress));
    }
    addNamedReferences(scan, folder, kept, listing.folders, chosen,
                       [&](const Names& names) { return openImageFiles(folder, names, progress); });
    return scan;
}

}  // namespace tomodesk
