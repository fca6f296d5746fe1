#include "tomodesk/scan.hpp"

#include "engine/api/arrays.hpp"
#include "engine/api/geometry_maker.hpp"
#include "engine/api/open_scan.hpp"
#include "engine/core/in_order.hpp"
#include "engine/job/input/input_stamps.hpp"

namespace tomodesk::api {
namespace {

/// For quick questions, which leave their warnings to the calls that do the work.
const Monitor silent{.warning = [](const std::string&) {}};

}  // namespace

Scan::Scan(const std::filesystem::path& path, Options options) : layers_{std::move(options)} {
    if (path.empty()) throw std::invalid_argument("the scan's path is empty");
    path_ = std::filesystem::absolute(path);
}

Scan::Scan(ConstArray frames, Options options) : frames_(frames), layers_{std::move(options)} {}

Scan Scan::with(const Options& options) const {
    Scan other = *this;
    other.layers_.push_back(options);
    other.searched_.reset();
    return other;
}

Scan Scan::searched(const Monitor& monitor) const {
    Scan other = *this;
    if (searched_) return other;
    run({monitor.progress, silent.warning}, [&](Call& call) {
        call.progress.beginStage("open");
        OpenScan scan(*this, call);
        scan.open().resolved.check();
        other.searched_ = std::make_shared<Searched>(scan.pipeline().resolve(scan.job(), call.progress));
    });
    return other;
}

Shape Scan::shape() const {
    Shape shape;
    run(silent, [&](Call& call) { shape = publicShape(OpenScan(*this, call).open().resolved.frames); });
    return shape;
}

Grid Scan::grid() const {
    if (searched_) return publicGrid(searched_->job);
    Grid grid;
    run(silent, [&](Call& call) {
        OpenScan scan(*this, call);
        const ResolvedJob job = (scan.isPlaced() ? scan.open() : scan.settled()).resolved;
        job.check();
        grid = publicGrid(job);
    });
    return grid;
}

Geometry Scan::geometry(const Monitor& monitor) const {
    std::optional<Geometry> geometry;
    run(monitor, [&](Call& call) { geometry = GeometryMaker::of(OpenScan(*this, call).settled().resolved); });
    return *geometry;
}

void Scan::lineIntegrals(Array stack, const Monitor& monitor) const {
    run(monitor, [&](Call& call) {
        OpenScan scan(*this, call, stack);
        const InputStamps inputs(scan.pipeline().inputFiles(scan.job()));
        const OpenedJob job = scan.settled();
        checkShape(stack, job.resolved.geometry.stackShape(), "the stack");
        call.progress.beginStage("read");
        const PreparedScan prepared(job.source.stored, job.source.preparation, call.progress);
        copyInOrder(prepared.corrected(), onHost(stack, "the stack"), call.progress);
        prepared.warnOfDeadPixels(call.progress);
        inputs.checkUnchanged();
    });
}

Calibration Scan::calibrate(const Monitor& monitor) const {
    Calibration result;
    run(monitor, [&](Call& call) {
        OpenScan scan(*this, call);
        scan.open();
        const auto [job, found] = scan.pipeline().calibrate(scan.job(), call.progress);
        result = {found.center->value, found.center->uncertainty, job.circular->tilt};
        if (found.tilt) result.tilt = found.tilt->value, result.tiltUncertainty = found.tilt->uncertainty;
    });
    return result;
}

Result Scan::reconstruct(Array volume, const Monitor& monitor) const {
    Result result;
    run(monitor, [&](Call& call) {
        OpenScan scan(*this, call, volume);
        const InputStamps inputs(scan.pipeline().inputFiles(scan.job()));
        const OpenedJob job = scan.open();
        job.resolved.check();
        if (scan.isPlaced()) checkShape(volume, job.resolved.grid.size, "the volume");
        // The pipeline takes such frames as they are, so one NaN would spoil the whole volume.
        if (job.source.ready() && !scan.framesAreFinite())
            throw InputError("the frames hold values that are NaN or infinite");
        const ResolvedJob found = searched_ ? searched_->job : scan.pipeline().resolve(scan.job(), call.progress);
        checkShape(volume, found.grid.size, "the volume");
        const Reconstruction made =
            scan.pipeline().reconstruct(scan.job(), call.progress, {.volume = scan.borrow(volume, "the volume")});
        if (volume.gpu >= 0) scan.pipeline().backend(scan.job())->finish();
        inputs.checkUnchanged();
        result = {publicGrid(found), made.device, made.residuals};
        for (const auto& [name, setting] : found.settings)
            if (setting.origin == Origin::found) result.found[name] = formatValue(option(name), setting.value);
    });
    return result;
}

void save(const std::filesystem::path& path, ConstArray volume, const Grid& grid, bool overwrite,
          const Monitor& monitor) {
    run(monitor, [&](Call& call) {
        const auto checked = [](std::string_view name, const std::array<double, 3>& xyz) {
            checkedValue(option(name), Numbers(xyz.begin(), xyz.end()));
            return Vec3{xyz[0], xyz[1], xyz[2]};
        };
        const auto placed =
            tomodesk::Grid::centred({grid.size[0], grid.size[1], grid.size[2]}, checked("voxel-size", grid.voxelSize),
                                    checked("volume-center", grid.volumeCenter));
        checkShape(volume, placed.size, "the volume");
        call.progress.beginStage("write");
        writeVolume({.path = path, .overwrite = overwrite, .unit = "1/mm"}, onHost(volume, "the volume"), placed,
                    call.progress);
    });
}

}  // namespace tomodesk::api
