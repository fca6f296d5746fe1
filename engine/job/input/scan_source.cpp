#include "engine/job/input/scan_source.hpp"

#include <unistd.h>

#include <algorithm>

#include "engine/core/file_storage.hpp"
#include "engine/core/in_order.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/own_output.hpp"
#include "engine/job/input/references.hpp"
#include "engine/job/input/scan_reading.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/job/resolve/resolve_corrections.hpp"
#include "engine/operator/budget.hpp"
#include "engine/prepare/flat_field.hpp"

namespace tomodesk {
namespace {

FileStamp stampOf(const ResolvedJob& job, std::string_view name) {
    return FileStamp::of(job.get<std::filesystem::path>(name).value_or(""));
}

Index imageCount(const Reference& reference) {
    return reference.images ? reference.images.shape().planes : 0;
}

}  // namespace

ScanSource::Key ScanSource::key() const {
    return {origins,
            preparation.framing,
            preparation.values,
            preparation.flat.level,
            preparation.dark.level,
            preparation.corrections};
}

ScanSource ScanSource::withFraming(Framing framing) const {
    ScanSource other = *this;
    other.preparation.framing = std::move(framing);
    return other;
}

ScanSource ScanSource::plain() const {
    ScanSource other = *this;
    const Corrections& all = preparation.corrections;
    other.preparation.corrections = {.doses = all.doses, .columnShifts = all.columnShifts, .rowShifts = all.rowShifts};
    return other;
}

bool ScanSource::ready() const {
    return origins.provided > 0 && preparation.values == FrameValues::attenuation && preparation.framing == Framing{} &&
           preparation.corrections == Corrections{};
}

void ScanOpener::provide(Array frames) {
    require(frames && frames.shape().count() > 0, "a provided scan has frames");
    provided_ = {.format = "array", .sampleType = "float32", .frames = std::move(frames)};
    ++providedCount_;
}

void ScanOpener::forget() {
    scan_.drop(), flats_.drop(), darks_.drop(), field_.drop();
}

Reference ScanOpener::reference(ResolvedJob& job, std::string_view name, const Array& frames, const Array& inScan,
                                KeptImages& kept, Progress& progress) const {
    if (!job.find(name)) return {.images = inScan};
    Reference result{.level = job.get<double>(name)};
    if (result.level) return result;
    const FileStamp file = stampOf(job, name);
    attempt(job, name, [&] {
        result.images = kept.get({file, frames.shape(), reading_}, progress,
                                 [&] {
                                     return openReferenceImages(file.path, frames.shape(), fmt::format("--{}", name),
                                                                progress, reading_);
                                 })
                            .images;
    });
    return result;
}

std::filesystem::path scratchFolder(const ResolvedJob& job, const std::filesystem::path& output) {
    return job.get<std::filesystem::path>("scratch").value_or(output.empty() ? Budget::usualScratch()
                                                                             : resolvedOutput(output).parent_path());
}

void ScanOpener::unpack(const Job& job, const std::filesystem::path& output, Progress& progress) {
    if (job.scan().empty()) return;
    const FileStamp file = FileStamp::of(job.scan());
    const StoredScan* kept = scan_.find({file, scanReading(job)});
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
    }
}

void ScanOpener::decodeOnce(const Job& job, const std::filesystem::path& output, Progress& progress) {
    if (job.scan().empty()) return;
    const OpenedJob opened = open(job);
    const ResolvedJob& resolved = opened.resolved;
    const Array& frames = opened.source.stored;
    const Shape shape = frames.shape();
    if (!resolved.errors.empty() || !resolved.estimates() || !frames.storage().decodesWholePlanes() ||
        std::ssize(resolved.selection.views) < shape.planes)
        return;
    const std::filesystem::path scratch = scratchFolder(resolved, output);
    std::error_code failed;
    const double disk = std::filesystem::space(scratch, failed).available;
    const bool inMemory = !resolved.find("memory-limit") && shape.bytes() < availableHostMemory() / 8;
    // For a few slices, writing the whole scan out would take longer than decoding it again.
    const bool onDisk = !failed && 4 * resolved.grid.size.planes >= resolved.frames.rows &&
                        2.0 * (shape.bytes() + resolved.grid.size.bytes()) < disk && access(scratch.c_str(), W_OK) == 0;
    if (!inMemory && !onDisk) return;
    progress.beginStage("unpack");
    const Array decoded = inMemory ? Array::allocate(shape) : scratchArray(scratch, shape);
    copyInOrder(frames, decoded, progress);
    decoded_ = decoded;
    decodedFrom_ = frames;
}

std::vector<std::filesystem::path> ScanOpener::files(const Job& job, Command command) {
    const ResolvedJob resolved = open(job, command).resolved;
    std::vector<std::filesystem::path> all;
    if (!job.scan().empty()) all = scan_.latest()->files;
    for (const auto& [name, kept] : {std::pair{"flat", &flats_}, {"dark", &darks_}})
        if (resolved.get<std::filesystem::path>(name) && kept->latest() != nullptr)
            std::ranges::copy(kept->latest()->files, std::back_inserter(all));
    return all;
}

OpenedJob ScanOpener::open(const Job& job, Command command) {
    const bool inMemory = job.scan().empty();
    if (inMemory && !provided_.frames) throw InputError("the job names no scan");
    Progress progress;
    const FileStamp file = FileStamp::of(job.scan());
    reading_ = scanReading(job);
    const auto openFiles = [&] {
        if (command != Command::backproject && isOwnVolume(job.scan()))
            throw InputError(
                "{} is a volume that tomodesk reconstructed, not a scan; name the scan that it was made from",
                job.scan().native());
        return openScan(job.scan(), progress, reading_);
    };
    const StoredScan& scan = inMemory ? provided_ : scan_.get({file, reading_}, progress, openFiles);

    ResolvedJob resolved = resolveJob(job, command, scan.frames.shape(), scan.geometry);
    Preparation preparation{.framing = framing(resolved), .values = FrameValues::attenuation};
    if (resolved.get<std::string>("values") == "intensity") {
        preparation.values = FrameValues::intensity;
        if (scan.airLevel) attempt(resolved, "flat", [&] { fill(resolved, "flat", *scan.airLevel, Origin::file); });
        if (scan.darkLevel) attempt(resolved, "dark", [&] { fill(resolved, "dark", *scan.darkLevel, Origin::file); });
        preparation.flat = reference(resolved, "flat", scan.frames, scan.flats, flats_, progress);
        preparation.dark = reference(resolved, "dark", scan.frames, scan.darks, darks_, progress);
    }
    preparation.corrections = resolveCorrections(resolved, scan, preparation.flat);
    const auto flat = preparation.flat.level, dark = preparation.dark.level;
    if (flat && !preparation.dark.images && *flat <= dark.value_or(0))
        addError(resolved, OptionError("flat", "{} is not above the dark level, {}", *flat, dark.value_or(0)));
    resolved.format = fmt::format("{}, {}", scan.format, scan.sampleType);
    resolved.flatCount = imageCount(preparation.flat), resolved.darkCount = imageCount(preparation.dark);
    if (preparation.values == FrameValues::intensity) chooseReferences(resolved, scan, preparation);
    const auto warnings = progress.warnings();
    resolved.warnings.insert(resolved.warnings.begin(), warnings.begin(), warnings.end());
    ScanSource::Origins origins{file,
                                stampOf(resolved, "flat"),
                                stampOf(resolved, "dark"),
                                inMemory ? providedCount_ : 0,
                                reading_,
                                job.text("skip-flats") + ";" + job.text("skip-darks")};
    origins.reading.cacheBytes.reset();
    preparation.fullScale = scan.fullScale;
    preparation.sharedField =
        field_.get({origins, flat, dark}, progress, [] { return std::make_shared<SharedFlatField>(); });
    if (decodedFrom_ && &decodedFrom_.storage() != &scan.frames.storage()) decoded_ = decodedFrom_ = {};
    return {std::move(resolved),
            {decoded_ ? decoded_ : scan.frames, std::move(preparation), std::move(origins), scan.frames}};
}

}  // namespace tomodesk
