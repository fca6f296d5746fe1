#include "engine/job/input/scan_source.hpp"

#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>

#include "engine/core/file_storage.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/corrections/flat_field.hpp"
#include "engine/corrections/metal_patch.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/own_output.hpp"
#include "engine/io/sources.hpp"
#include "engine/job/input/masked_frames.hpp"
#include "engine/job/input/references.hpp"
#include "engine/job/input/scan_reading.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/methods/method.hpp"
#include "engine/operator/budget.hpp"

namespace tomodesk {
namespace {

/// Decodes each plane when it is first read, into `copy`.
class DecodedOnce final : public ReadOnlyStorage {
public:
    DecodedOnce(Array source, Array copy)
        : source_(std::move(source)), copy_(std::move(copy)), planes_(source_.shape().planes) {}

    void readRows(Index plane, Range rows, float* to) const override {
        if (const std::scoped_lock lock(planes_[plane].mutex); !planes_[plane].decoded) {
            // While it holds the lock, the thread must not take up another reader's task.
            tbb::this_task_arena::isolate(
                [&] { copyValues(source_.planes({plane, plane + 1}), copy_.planes({plane, plane + 1})); });
            planes_[plane].decoded = true;
        }
        tomodesk::readRows(copy_, plane, rows, to);
    }

private:
    struct Plane {
        std::mutex mutex;
        bool decoded = false;
    };

    Array source_, copy_;
    mutable std::vector<Plane> planes_;
};

Index imageCount(const Reference& reference) {
    return reference.images ? reference.images.shape().planes : 0;
}

}  // namespace

ScanSource::Key ScanSource::key() const {
    Key all{{origins, preparation.framing, preparation.values, preparation.flat.level, preparation.dark.level,
             preparation.corrections, gain, offset}};
    for (const ScanSource& scan : joined) all.push_back(scan.key().front());
    return all;
}

Shape ScanSource::shape() const {
    Shape all = preparation.framing.framed(stored.shape());
    for (std::size_t k = 1; k < joined.size(); ++k) all.planes += joined[k].shape().planes;
    return all;
}

ScanSource ScanSource::withFraming(Framing framing) const {
    ScanSource other = *this;
    other.preparation.framing = std::move(framing);
    other.joined.clear();
    return other;
}

ScanSource ScanSource::plain() const {
    ScanSource other = *this;
    other.preparation.corrections = preparation.corrections.basic();
    return other;
}

bool ScanSource::ready() const {
    return joined.empty() && origins.scan.held.images && origins.mask == FileStamp() &&
           preparation.values == FrameValues::attenuation && preparation.framing == Framing{} &&
           preparation.corrections == Corrections{};
}

ScanReading ScanOpener::readingOf(const Job& job, Command command) const {
    // Floats are read alike whatever they hold, so finding that out doesn't open them again.
    ScanReading other = scanReading(job, command);
    other.intensities = !other.intensities;
    const StoredScan* kept = scan_.find({FileStamp::of(job.scan()), other});
    return kept != nullptr && !kept->fullScale ? other : scanReading(job, command);
}

void ScanOpener::forget() {
    scan_.drop();
    flats_.drop();
    darks_.drop();
    mask_.drop();
    field_.drop();
    decoded_ = decodedFrom_ = {};
}

Reference ScanOpener::reference(ResolvedJob& job, const Key<double>& name, const Array& frames, const Array& inScan,
                                ImageCache& kept, Progress& progress) const {
    const Value* value = job.find(name);
    if (value == nullptr) return {.images = inScan};
    Reference result{.level = job.get(name)};
    const auto open = [&] { return imagesIn(name, *value, frames.shape(), progress, reading_); };
    if (!result.level)
        attempt(job, name, [&] {
            result.images = kept.get({FileStamp::ofValue(value), frames.shape(), reading_}, progress, open).images;
        });
    return result;
}

Array ScanOpener::maskToBridge(ResolvedJob& job, const Array& frames, Progress& progress) {
    const Value* source = job.source(keys::projectionMask);
    const bool onCard = frames.storage().address() != nullptr && !frames.storage().inHostMemory();
    Array mask;
    if (source != nullptr && job.estimates() && !onCard)
        attempt(job, keys::projectionMask, [&] {
            mask = mask_.get({FileStamp::ofValue(source), frames.shape()}, progress,
                             [&] { return openProjectionMask(*source, frames.shape(), progress); });
        });
    return mask;
}

std::filesystem::path scratchFolder(const ResolvedJob& job, const std::filesystem::path& output) {
    return job.get(keys::scratch)
        .value_or(output.empty() ? Budget::usualScratch() : resolvedOutput(output).parent_path());
}

void ScanOpener::unpack(const Job& job, const std::filesystem::path& output, Progress& progress) {
    if (job.scan().empty() || job.inputs.front().frames) return;
    const FileStamp file = FileStamp::of(job.scan());
    const StoredScan* kept = scan_.find({file, readingOf(job, Command::reconstruct)});
    if (kept != nullptr && !kept->frames.storage().jointBlock()) return;
    const ResolvedJob resolved = open(job).resolved;
    if (!resolved.errors.empty()) return;
    Progress unheard;
    StoredScan& scan = scan_.get({file, reading_}, unheard, [&] { return openScan(job.scan(), unheard, reading_); });
    for (Array* stack : {&scan.flats, &scan.darks, &scan.frames}) {
        if (!*stack || !stack->storage().jointBlock()) continue;
        progress.beginStage("unpack");
        const Array unpacked = scratchArray(scratchFolder(resolved, output), stack->shape());
        copyInOrder(*stack, unpacked, progress);
        *stack = unpacked;
        if (stack == &scan.frames) decoded_ = decodedFrom_ = unpacked;
    }
}

void ScanOpener::decodeOnce(const Job& job, const std::filesystem::path& output) {
    if (job.scan().empty()) return;
    const OpenedJob opened = open(job);
    const ResolvedJob& resolved = opened.resolved;
    const Array& frames = resolved.decoded ? resolved.decoded : opened.source.inFiles;
    const Shape shape = frames.shape();
    if (!resolved.errors.empty() || !resolved.estimates() || !frames.storage().decodesWholePlanes() ||
        std::ssize(resolved.selection.views) < shape.planes)
        return;
    const std::filesystem::path scratch = scratchFolder(resolved, output);
    std::error_code failed;
    const double disk = std::filesystem::space(scratch, failed).available;
    const bool inMemory = !resolved.has(keys::memoryLimit) && shape.bytes() < availableHostMemory() / 8;
    // For a few slices, writing the whole scan out would take longer than decoding it again.
    const bool onDisk = !failed && 4 * resolved.grid.size.planes >= resolved.frames.rows &&
                        2.0 * (shape.bytes() + resolved.grid.size.bytes()) < disk && access(scratch.c_str(), W_OK) == 0;
    if (!inMemory && !onDisk) return;
    decoded_ = {std::make_shared<DecodedOnce>(frames, inMemory ? Array::allocate(shape) : scratchArray(scratch, shape)),
                shape};
    decodedFrom_ = frames;
}

std::vector<std::filesystem::path> ScanOpener::files(const Job& job, Command command) {
    const ResolvedJob resolved = open(job, command).resolved;
    std::vector<std::filesystem::path> all;
    if (!job.scan().empty()) all = scan_.latest()->files;
    for (const auto& [name, kept] : {std::pair{&keys::flat, &flats_}, {&keys::dark, &darks_}})
        if (resolved.source(*name) && kept->latest() != nullptr)
            std::ranges::copy(kept->latest()->files, std::back_inserter(all));
    return all;
}

OpenedJob ScanOpener::open(const Job& job, Command command) {
    if (job.inputs.empty()) throw InputError("the job names no scan");
    if (job.inputs.size() > 1) throw InputError("the job names {} scans, and this takes one", job.inputs.size());
    const ScanInput& input = job.inputs.front();
    const bool inMemory = input.file.empty();
    Progress progress;
    const FileStamp file = inMemory ? FileStamp{.held = {.images = input.frames}} : FileStamp::of(input.file);
    reading_ = readingOf(job, command);
    const auto openFiles = [&] {
        if (command != Command::backproject && isOwnVolume(job.scan()))
            throw InputError(
                "{} is a volume that tomodesk reconstructed, not a scan; name the scan that it was made from",
                job.scan().native());
        return openScan(job.scan(), progress, reading_);
    };
    const StoredScan provided{.format = "array", .sampleType = "float32", .frames = input.frames};
    const StoredScan& scan = inMemory ? provided : scan_.get({file, reading_}, progress, openFiles);

    ResolvedJob resolved = resolveJob(job, command, scan.frames.shape(), scan.geometry);
    Preparation preparation{.framing = framing(resolved), .values = FrameValues::attenuation};
    if (resolved.get(keys::values) == "intensity") {
        preparation.values = FrameValues::intensity;
        if (scan.airLevel)
            attempt(resolved, keys::flat, [&] { fill(resolved, keys::flat, *scan.airLevel, Origin::file); });
        if (scan.darkLevel)
            attempt(resolved, keys::dark, [&] { fill(resolved, keys::dark, *scan.darkLevel, Origin::file); });
        preparation.flat = reference(resolved, keys::flat, scan.frames, scan.flats, flats_, progress);
        preparation.dark = reference(resolved, keys::dark, scan.frames, scan.darks, darks_, progress);
    }
    const ScanInUse used{scan,
                         wholeFrames(resolved),
                         resolved.frames,
                         resolved.scanGeometry,
                         std::ssize(resolved.selection.views),
                         imageCount(preparation.flat)};
    if (keys::values.belongsTo(command)) preparation.corrections = resolveCorrections(resolved, used);
    if (resolved.get(keys::metal) == "auto") usePatch(preparation, job.learned.metal);
    const auto flat = preparation.flat.level, dark = preparation.dark.level;
    if (flat && !preparation.dark.images && *flat <= dark.value_or(0))
        addError(resolved, OptionError(keys::flat, "{} is not above the dark level, {}", *flat, dark.value_or(0)));
    resolved.format = fmt::format("{}, {}", scan.format, scan.sampleType);
    resolved.flatCount = imageCount(preparation.flat);
    resolved.darkCount = imageCount(preparation.dark);
    if (preparation.values == FrameValues::intensity) chooseReferences(resolved, scan, preparation);
    const auto warnings = progress.warnings();
    resolved.warnings.insert(resolved.warnings.begin(), warnings.begin(), warnings.end());
    ScanSource::Origins origins{file, FileStamp::ofValue(resolved.find(keys::flat)),
                                FileStamp::ofValue(resolved.find(keys::dark)), reading_,
                                job.text(keys::skipFlats) + ";" + job.text(keys::skipDarks)};
    const Array mask = maskToBridge(resolved, scan.frames, progress);
    if (mask) origins.mask = FileStamp::ofValue(resolved.find(keys::projectionMask));
    for (Array* images : {&preparation.flat.images, &preparation.dark.images})
        if (mask && mask.shape().planes == 1 && *images) *images = bridgedOverMask(*images, mask);
    origins.reading.cacheBytes.reset();
    origins.reading.intensities &= scan.fullScale.has_value();
    preparation.fullScale = scan.fullScale;
    preparation.sharedField =
        field_.get({origins, flat, dark}, progress, [] { return std::make_shared<SharedFlatField>(); });
    if (decodedFrom_ && &decodedFrom_.storage() != &scan.frames.storage()) decoded_ = decodedFrom_ = {};
    if (!inMemory)
        resolved.decoded = input.frames && input.frames.shape() == scan.frames.shape() ? input.frames : decoded_;
    Array frames = resolved.decoded ? resolved.decoded : scan.frames;
    if (mask) frames = bridgedOverMask(frames, mask);
    return {std::move(resolved), {frames, std::move(preparation), std::move(origins), scan.frames}};
}

}  // namespace tomodesk
