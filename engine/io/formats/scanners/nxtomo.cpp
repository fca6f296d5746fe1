#include <algorithm>
#include <cmath>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/hdf5/hdf5_layouts.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/scanners/nxtomo_entry.hpp"

namespace tomodesk {
namespace {

/// Null if there are no `planes`.
Array picked(const Array& all, const std::vector<Index>& planes) {
    if (planes.empty()) return {};
    const auto read = [=](Index plane, Range rows, float* to) { readRows(all, planes[plane], rows, to); };
    return derivedArray(all, {all.shape().columns, all.shape().rows, std::ssize(planes)}, read);
}

/// NeXus rejects a pixel if any of the low 16 bits of its mask is set. The top bit alone is only a tag, and beside the
/// other high bits a float has no room for the low ones.
bool isRejected(float mask) {
    constexpr float exactUpTo = 1 << 24, topBit = 1U << 31;
    return std::abs(mask) < exactUpTo ? (static_cast<std::int32_t>(mask) & 0xFFFF) != 0 : std::abs(mask) != topBit;
}

/// The places of the rejected pixels in some rows of a mask, counted from the start of its plane.
std::vector<std::int32_t> rejectedIn(const Array& mask, Index plane, Range rows) {
    const Index columns = mask.shape().columns;
    std::vector<float> values(rows.size() * columns);
    readRows(mask, plane, rows, values.data());
    std::vector<std::int32_t> places;
    for (Index index = 0; index < std::ssize(values); ++index)
        if (values[index] != 0 && isRejected(values[index])) places.push_back(rows.begin * columns + index);
    return places;
}

/// Rejected pixels read as NaN. There is one mask for all frames, or one for each.
Array withMask(const Array& frames, const Array& mask) {
    const bool shared = mask.shape().planes == 1;
    const auto always = shared ? rejectedIn(mask, 0, {0, mask.shape().rows}) : std::vector<std::int32_t>();
    return derivedArray(frames, frames.shape(), [=](Index plane, Range rows, float* to) {
        readRows(frames, plane, rows, to);
        const Index first = rows.begin * frames.shape().columns, end = rows.end * frames.shape().columns;
        const auto places =
            shared ? std::vector(std::ranges::lower_bound(always, first), std::ranges::lower_bound(always, end))
                   : rejectedIn(mask, plane, rows);
        for (const Index place : places) to[place - first] = NAN;
    });
}

Array masked(const NxTomoEntry& entry, const Array& frames, Progress& progress) {
    const std::string name = entry.detector + "/pixel_mask";
    try {
        if (!entry.file.has(name)) return frames;
        const Array mask = entry.file.images(name).values;
        const Shape own = mask.shape(), all = frames.shape();
        if (own != all && own != Shape{all.columns, all.rows, 1})
            throw InputError("{} is {} x {} x {}, but the frames are {} x {} x {}", entry.file.subject(name),
                             own.columns, own.rows, own.planes, all.columns, all.rows, all.planes);
        return withMask(frames, mask);
    } catch (const InputError& error) {
        progress.warn(fmt::format("The detector's pixel mask is not used: {}", error.what()));
        return frames;
    }
}

/// All of an entry's frames, which it then knows the kinds of.
ImageStack openFrames(NxTomoEntry& entry, Progress& progress) {
    ImageStack images = entry.file.images(entry.needed(entry.detector, "data"));
    entry.sortFrames(images.values.shape().planes);
    images.values = masked(entry, images.values, progress);
    return images;
}

}  // namespace

std::optional<StoredScan> openNxTomo(const Hdf5File& file, Progress& progress) {
    std::optional<NxTomoEntry> entry = NxTomoEntry::find(file, progress);
    if (!entry) return std::nullopt;
    const ImageStack images = openFrames(*entry, progress);
    if (entry->views.empty())
        throw InputError("{} holds no projections: no frame has the image key 0", file.subject(entry->name));
    StoredScan scan{.format = "NXtomo",
                    .sampleType = images.type.name(),
                    .frames = picked(images.values, entry->views),
                    .flats = picked(images.values, entry->flats),
                    .darks = picked(images.values, entry->darks),
                    .fullScale = images.type.largest()};
    scan.geometry = readNxTomoGeometry(*entry, scan.frames.shape().columns, progress);
    for (const Index frame : entry->flats)
        scan.viewsBeforeFlat.push_back(std::ranges::lower_bound(entry->views, frame) - entry->views.begin());
    readNxTomoDoses(*entry, scan, progress);
    scan.files = file.files();
    return scan;
}

std::optional<ImageStack> nxTomoReferences(const Hdf5File& file, OptionId option, Progress& progress) {
    std::optional<NxTomoEntry> entry = NxTomoEntry::find(file, progress);
    if (!entry) return std::nullopt;
    ImageStack images = openFrames(*entry, progress);
    const bool isReference = option == keys::flat || option == keys::dark;
    // Flats that were taken as a scan of their own are keyed as projections.
    const bool sorted = isReference && !(entry->flats.empty() && entry->darks.empty());
    images.values = picked(images.values, !sorted ? entry->views : option == keys::flat ? entry->flats : entry->darks);
    if (!images.values)
        throw InputError("{} holds {} projections, {} flats and {} darks", file.subject(entry->name),
                         entry->views.size(), entry->flats.size(), entry->darks.size());
    if (isReference && !sorted)
        progress.warn(fmt::format("{} marks no flats or darks, so its {} projections are taken for {}.",
                                  file.subject(entry->name), entry->views.size(), option));
    return images;
}

}  // namespace tomodesk
