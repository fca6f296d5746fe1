#include "tomodesk/scan.hpp"

#include "engine/api/arrays.hpp"
#include "engine/api/geometry_maker.hpp"
#include "engine/api/jobs.hpp"
#include "engine/api/open_scan.hpp"
#include "engine/core/in_order.hpp"
#include "engine/job/motion_table.hpp"
#include "engine/job/preset.hpp"
#include "engine/run/outputs/volume_steps.hpp"

namespace tomodesk::api {
namespace {

/// For quick questions, which leave their warnings to the calls that do the work.
const Monitor silent{.warning = [](const std::string&) {}};

Preset textsOf(const Job& job) {
    Preset texts;
    for (const auto& [option, value] : job.values())
        if (takes(Taker::scan, option)) texts[std::string(option->name)] = formatValue(option, value);
    return texts;
}

}  // namespace

Scan::Scan(const std::filesystem::path& path, Options options) : layers_{std::move(options)} {
    if (path.empty()) throw std::invalid_argument("the scan's path is empty");
    path_ = std::filesystem::absolute(path);
}

Scan::Scan(ConstArray frames, Options options) : frames_(frames), layers_{std::move(options)} {}

Scan Scan::joined(std::vector<Scan> scans, Options options) {
    if (scans.empty()) throw std::invalid_argument("there are no scans to join");
    if (scans.size() == 1) return scans.front().with(options);
    Scan all;
    all.parts_ = std::move(scans);
    all.layers_ = {std::move(options)};
    return all;
}

std::int64_t Scan::times() const {
    if (searched_) return searched_->job.times;
    std::int64_t times = 1;
    run(silent, [&](Progress& progress) {
        const ResolvedJob job = OpenScan(*this, progress).open().resolved;
        job.check();
        times = job.times;
    });
    return times;
}

Scan Scan::atTime(std::int64_t time) const {
    Scan other = with({{std::string(keys::time.name), static_cast<double>(time)}});
    // Movement and metal are sought for each time.
    const auto sought = [&](const Key<std::string>* key) {
        return searched_->job.get(*key) == "auto" || searched_->job.origin(*key) == Origin::found;
    };
    if (searched_ && std::ranges::none_of(std::array{&keys::motion, &keys::metal}, sought)) other.searched_ = searched_;
    return other;
}

Scan Scan::with(const Options& options) const {
    Scan other = *this;
    other.layers_.push_back(options);
    other.searched_.reset();
    return other;
}

Scan Scan::searched(const Monitor& monitor) const {
    Scan other = *this;
    if (searched_) return other;
    run({monitor.progress, silent.warning}, [&](Progress& progress) {
        progress.beginStage("open");
        OpenScan scan(*this, progress);
        scan.open().resolved.check();
        const InputStamps inputs(scan.opener().inputFiles(scan.job()));
        scan.opener().decodeOnce(scan.job());
        other.searched_ = std::make_shared<Searched>(inputs, scan.opener().searched(scan.job(), progress).resolved);
    });
    return other;
}

Shape Scan::shape() const {
    Shape shape;
    run(silent, [&](Progress& progress) { shape = publicShape(OpenScan(*this, progress).open().resolved.frames); });
    return shape;
}

Grid Scan::grid() const {
    if (searched_) return publicGrid(searched_->job);
    Grid grid;
    run(silent, [&](Progress& progress) {
        OpenScan scan(*this, progress);
        const ResolvedJob job = (scan.isPlaced() ? scan.open() : scan.settled()).resolved;
        job.check();
        grid = publicGrid(job);
    });
    return grid;
}

Geometry Scan::geometry(const Monitor& monitor) const {
    std::optional<Geometry> geometry;
    run(monitor,
        [&](Progress& progress) { geometry = GeometryMaker::of(OpenScan(*this, progress).settled().resolved); });
    return *geometry;
}

void Scan::lineIntegrals(Array stack, const Monitor& monitor) const {
    run(monitor, [&](Progress& progress) {
        OpenScan scan(*this, progress, stack);
        const InputStamps inputs(scan.opener().inputFiles(scan.job()));
        scan.opener().decodeOnce(scan.job());
        const OpenedJob job = scan.settled();
        checkShape(stack, job.resolved.geometry.stackShape(), "the stack");
        progress.beginStage("read");
        const LineIntegrals integrals = LineIntegrals::of(job.source, progress);
        copyInOrder(integrals.values, onHost(stack, "the stack"), progress);
        integrals.warnOfDeadPixels(progress);
        inputs.checkUnchanged();
    });
}

std::vector<std::array<double, 3>> Scan::motion(const Monitor& monitor) const {
    std::vector<std::array<double, 3>> motion;
    run(monitor, [&](Progress& progress) {
        const ResolvedJob job = OpenScan(*this, progress).settled().resolved;
        for (const ViewMotion& view : appliedMotion(job)) motion.push_back({view.right, view.down, view.turn});
    });
    return motion;
}

Calibration Scan::calibrate(const Monitor& monitor) const {
    Calibration result;
    run(monitor, [&](Progress& progress) {
        OpenScan scan(*this, progress);
        scan.open();
        const auto [job, found] = scan.opener().calibrate(scan.job(), progress);
        result = {found.center->value, found.center->uncertainty, job.circular->tilt};
        if (found.tilt) {
            result.tilt = found.tilt->value;
            result.tiltUncertainty = found.tilt->uncertainty;
        }
        for (const FoundValue& each : job.found)
            if (each.uncertainty && std::holds_alternative<double>(each.value) && each.option != keys::center &&
                each.option != keys::tilt)
                result.found[std::string(each.option->name)] = {std::get<double>(each.value), *each.uncertainty};
        result.preset = textsOf(presetOf(job));
    });
    return result;
}

Result Scan::reconstruct(Array volume, const Monitor& monitor) const {
    Result result;
    run(monitor, [&](Progress& progress) {
        OpenScan scan(*this, progress, volume);
        const InputStamps inputs(scan.opener().inputFiles(scan.job()));
        const OpenedJob job = scan.open();
        job.resolved.check();
        if (job.resolved.times > 1 && !scan.job().has(keys::time))
            throw OptionError(keys::viewsPerVolume, "it makes {} volumes; give {}, or reconstruct the series",
                              job.resolved.times, keys::time);
        if (scan.isPlaced()) checkShape(volume, job.resolved.grid.size, "the volume");
        // The runner takes such frames as they are, so one NaN would spoil the whole volume.
        if (job.source.ready() && !scan.framesAreFinite())
            throw InputError("the frames hold values that are NaN or infinite");
        scan.opener().decodeOnce(scan.job());
        const ResolvedJob found = searched_ ? searched_->job : scan.opener().searched(scan.job(), progress).resolved;
        checkShape(volume, found.grid.size, "the volume");
        const Reconstruction made =
            scan.runner().reconstruct(scan.job(), progress, {.volume = scan.borrow(volume, "the volume")});
        if (volume.gpu >= 0) scan.runner().backend(scan.job())->finish();
        inputs.checkUnchanged();
        result = {publicGrid(found), made.device, made.residuals};
        for (const auto& [name, setting] : found.settings)
            if (setting.origin == Origin::found)
                result.found[std::string(name->name)] = formatValue(name, setting.value);
    });
    return result;
}

void save(const std::filesystem::path& path, ConstArray volume, const Grid& grid, bool overwrite,
          const Monitor& monitor) {
    run(monitor, [&](Progress& progress) {
        const tomodesk::Grid placed = gridOf(volume, grid);
        progress.beginStage("write");
        writeVolume({.path = path, .overwrite = overwrite, .unit = "1/mm"}, onHost(volume, "the volume"), placed,
                    progress);
    });
}

Preset loadPreset(const std::filesystem::path& path) {
    Preset preset;
    run(silent, [&](Progress&) { preset = textsOf(loadJob(path)); });
    return preset;
}

void savePreset(const std::filesystem::path& path, const Preset& preset, bool overwrite) {
    run(silent, [&](Progress& progress) {
        Job job;
        layOver(job, Taker::scan, Options(preset.begin(), preset.end()), progress);
        checkSmallOutput(keys::output, path, ".json", overwrite);
        saveJob(job, path);
    });
}

}  // namespace tomodesk::api
