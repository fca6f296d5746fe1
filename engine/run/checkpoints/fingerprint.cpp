#include "engine/run/checkpoints/fingerprint.hpp"

#include <zlib.h>

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/bytes/input_file.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/drivers/solver_slabs.hpp"

namespace tomodesk {
namespace {

template <class Values>
std::uint32_t checksum(const Values& values) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size() * sizeof values[0]);
}

std::string textOf(std::uint32_t sum) {
    return fmt::format("checksum {:08x}", sum);
}

/// All of a small file, and of a large one 256 blocks at even steps.
std::uint32_t fileChecksum(const std::filesystem::path& path) {
    constexpr Index blocks = 256, blockBytes = 1 << 14;
    if (!is_regular_file(path)) return 0;
    const InputFile file(path);
    const auto bytes = static_cast<Index>(file_size(path));
    std::vector<std::uint32_t> sums;
    for (const Range part : Range{0, bytes}.split(std::max(blockBytes, ceilDiv(bytes, blocks))))
        sums.push_back(checksum(file.text(part.begin, std::min(part.size(), blockBytes))));
    return checksum(sums);
}

std::string framesText(const Array& frames, Progress& progress) {
    constexpr Index mostDecoded = 32;
    const Shape shape = frames.shape();
    const Index step = frames.storage().decodesWholePlanes() ? ceilDiv(shape.planes, mostDecoded) : 1;
    std::vector<std::uint32_t> sums(ceilDiv(shape.planes, step));
    forEachInOrder(std::ssize(sums), progress, [&](Index k) {
        const Index row = (shape.rows / 2 + 37 * k) % shape.rows;
        sums[k] = checksum(frames.planes({k * step, k * step + 1}).rows({row, row + 1}).values());
    });
    return fmt::format("{}, {}", shapeText(shape), textOf(checksum(sums)));
}

/// Rounded, since the last digits of a sine differ between machines.
std::uint32_t geometryChecksum(const Geometry& geometry) {
    std::vector<Index> rounded;
    const double unit = 1e-3 * length(geometry.views.front().u);
    for (const View& view : geometry.views)
        for (const Vec3 vector : {view.source, view.middle, view.u, view.v})
            for (int axis = 0; axis < 3; ++axis) rounded.push_back(std::llround(vector[axis] / unit + 0.25));
    return checksum(rounded);
}

}  // namespace

std::string entryOf(const Option& option) {
    return "--" + std::string(option.name);
}

Fingerprint settingsFingerprint(const OpenedJob& job) {
    Fingerprint print{{"geometry", textOf(geometryChecksum(job.resolved.geometry))}};
    for (const auto& [name, setting] : job.resolved.settings) {
        // Slabs that are finished get no more iterations.
        if (name->is(freeOnResume) && (name != keys::iterations || solverSlabs(job.resolved).empty())) continue;
        require(!job.resolved.as<InMemory>(name), "a run with checkpoints reads its options from files");
        const auto* file = std::get_if<std::filesystem::path>(&setting.value);
        print[entryOf(name)] = file != nullptr ? textOf(fileChecksum(*file)) : formatValue(name, setting.value);
    }
    return print;
}

Fingerprint sampledFingerprint(const OpenedJob& job, Progress& progress) {
    Fingerprint print = settingsFingerprint(job);
    for (std::size_t k = 0; k < job.resolved.parts.size(); ++k) {
        const ScanSource& scan = job.source.joined[k];
        std::string text = fmt::format("{:.4f} {:.6f}", scan.gain, scan.offset);
        for (const auto& [name, value] : sampledFingerprint({*job.resolved.parts[k].job, scan}, progress))
            text += name + value;
        print[fmt::format("scan {}", k + 1)] = textOf(checksum(text));
    }
    const Preparation& preparation = job.source.preparation;
    print["frames"] = framesText(job.source.inFiles, progress);
    if (preparation.flat.images) print["flats"] = framesText(preparation.flat.images, progress);
    if (preparation.dark.images) print["darks"] = framesText(preparation.dark.images, progress);
    // These may be folders, or headers with their data in other files.
    for (const Option& each : job.resolved.method().options)
        if (const auto file = job.resolved.as<std::filesystem::path>(each);
            file && (each.content == Content::frames || each.content == Content::volume))
            print[entryOf(each)] +=
                ", " + framesText(each.content == Content::frames ? openScan(*file, progress).frames
                                                                  : openVolume(*file, progress).values,
                                  progress);
    for (const Correction* each : allCorrections()) {
        const Numbers& numbers = preparation.corrections.of(*each);
        if (numbers.empty() || each->fingerprint.empty()) continue;
        std::string& entry = print[std::string(each->fingerprint)];
        entry += (entry.empty() ? "" : " ") + textOf(checksum(numbers));
    }
    return print;
}

std::string storedBytesText(const OpenedJob& job, std::span<const std::filesystem::path> files, Progress& progress) {
    constexpr Index mostWholeBytes = Index{1} << 30, wholeStep = 1 << 20, blockBytes = 1 << 15, blocksPerFrame = 4;
    std::vector<std::pair<const std::filesystem::path*, Index>> sizes;
    Index total = 0;
    for (const std::filesystem::path& file : files)
        if (is_regular_file(file)) total += sizes.emplace_back(&file, file_size(file)).second;
    const bool whole = total <= mostWholeBytes;
    const Index step =
        whole ? wholeStep : std::max(blockBytes, total / (blocksPerFrame * job.source.stored.shape().planes));

    std::vector<std::pair<const std::filesystem::path*, Range>> blocks;
    for (const auto& [file, bytes] : sizes)
        for (const Range part : Range{0, bytes}.split(step)) blocks.emplace_back(file, part);
    std::vector<std::uint32_t> sums(blocks.size());
    forEachInOrder(std::ssize(blocks), progress, [&](Index k) {
        const auto& [file, part] = blocks[k];
        const Index bytes = whole ? part.size() : std::min(part.size(), blockBytes);
        // From the middle, since a frame's first rows are often air.
        sums[k] = checksum(InputFile(*file).text(part.begin + (part.size() - bytes) / 2, bytes)) +
                  static_cast<std::uint32_t>(part.end);
    });
    return fmt::format("{} in {} files, {}", total, sizes.size(), textOf(checksum(sums)));
}

}  // namespace tomodesk
