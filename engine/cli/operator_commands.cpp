// project, backproject and matrix.
#include "engine/cli/commands.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/matrix_market.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/input/input_stamps.hpp"
#include "engine/job/input/scan_source.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/operator/system_matrix.hpp"
#include "engine/run/drivers/problem.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// What a command reads, as it was when that was opened. Throws InputError if an output would replace some of it.
InputStamps watchInputs(const Call& call, std::vector<fs::path> scanFiles = {}) {
    std::ranges::copy(namedInputs(call.job()), std::back_inserter(scanFiles));
    checkOutputsSpare(call.job(), scanFiles);
    checkOutputsSpare(call.job(), std::array{fs::path(call.arguments.input)});
    return InputStamps(std::move(scanFiles));
}

struct OpenedStack {
    OpenedJob job;
    InputStamps inputs;
};

/// The job's scan, or with none the shape that --detector and --views give.
OpenedStack openStack(const Call& call, Command command) {
    const Job& job = call.job();
    OpenedJob opened;
    std::vector<fs::path> files;
    if (job.scan().empty()) {
        opened.resolved = resolveWithoutScan(job, command);
    } else {
        for (const OptionId name : {OptionId(keys::detector), OptionId(keys::views)})
            if (job.has(name))
                throw OptionError(name, "it can't be used with {}, which has its own", job.scan().string());
        ScanOpener opener;
        opened = opener.open(job, command);
        files = inputFiles(opener, job, command);
    }
    accept(opened.resolved, call.progress);
    return {std::move(opened), watchInputs(call, std::move(files))};
}

/// For the job's geometry and grid.
Workspace workspaceFor(const ResolvedJob& job, const Call& call) {
    const OpenedJob opened{job};
    Workspace workspace = Resources(job).workspace(opened, call.output());
    checkLimits(opened, workspace);
    return workspace;
}

Array readInput(const Array& stored, const Workspace& workspace, const Call& call) {
    call.progress.beginStage("read");
    return loadFinite(stored, call.job().scan(), workspace.offCard(), call.progress);
}

void project(const Call& call) {
    ResolvedJob job = resolveWithoutScan(call.job(), Command::project);
    accept(job, call.progress);
    const Volume volume = openVolume(call.job().scan(), call.progress);
    const InputStamps inputs = watchInputs(call, volume.files);
    if (!volume.voxelStated)
        call.progress.warn(
            fmt::format("{} gives no voxel size, so a voxel counts as 1 mm.", call.job().scan().string()));
    const Shape shape = job.geometry.stackShape();
    checkVolumeOutput(call.job(), job, call.overwrite(), shape, keys::detector);
    job.grid = volume.grid;
    const Workspace workspace = workspaceFor(job, call);

    const Array stack = workspace.offCard().allocate(shape), values = readInput(volume.values, workspace, call);
    call.progress.beginStage("project");
    makeProjector(workspace, job.geometry, volume.grid, supersampling(job))->project(values, stack, call.progress);
    const View& view = job.geometry.views.front();
    const Numbers pixel = job.get(keys::pixelSize).value_or(Numbers{length(view.u), length(view.v)});
    const fs::path file = call.output();
    inputs.checkUnchanged();
    call.progress.beginStage("write");
    writeVolume(file, stack, Grid::centred(shape, {pixel[0], pixel[1], 1}), call.overwrite(), call.progress);
    call.report.setFile("output", file,
                        fmt::format("{} views of {}x{} pixels", shape.planes, shape.columns, shape.rows));
    call.report.setDevice(workspace.name(), call.progress);
}

void backproject(const Call& call) {
    const bool squared = call.has("squared-weights");
    if (call.job().scan().empty() && !squared) throw InputError("STACK is missing. See tomodesk backproject --help.");
    const auto [opened, inputs] = openStack(call, Command::backproject);
    const ResolvedJob& job = opened.resolved;
    checkVolumeOutput(call.job(), job, call.overwrite(), job.grid.size, keys::size);
    const Workspace workspace = workspaceFor(job, call);

    const Array volume = workspace.offCard().allocate(job.grid.size);
    const Array stack = squared ? Array() : readInput(opened.source.stored, workspace, call);
    call.progress.beginStage("backproject");
    const auto projector = makeProjector(workspace, job.geometry, job.grid, supersampling(job));
    if (squared)
        projector->squaredWeights(volume, call.progress);
    else
        projector->backproject(stack, volume, call.progress);
    inputs.checkUnchanged();
    call.progress.beginStage("write");
    writeVolume(volumeOutput(call.job(), job, call.output(), call.overwrite()), volume, job.grid, call.progress);
    call.report.setVolume(call.output(), job.grid, {});
    call.report.setDevice(workspace.name(), call.progress);
}

bool isMatrixFile(const fs::path& file) {
    return hasExtension(file, ".mtx");
}

SparseMatrix obtainMatrix(const Call& call) {
    const Job& job = call.job();
    if (isMatrixFile(job.scan())) {
        if (!job.values().empty())
            throw OptionError(job.values().begin()->first, "it can't change the matrix in {}", job.scan().string());
        const InputStamps inputs = watchInputs(call);
        call.progress.beginStage("read");
        SparseMatrix read = readMatrixMarket(job.scan(), call.progress);
        inputs.checkUnchanged();
        return read;
    }
    const ResolvedJob resolved = openStack(call, Command::matrix).job.resolved;
    call.progress.beginStage("build");
    return blaming(keys::size, [&] {
        return buildSystemMatrix(resolved.geometry, resolved.grid, supersampling(resolved), availableHostMemory() / 2,
                                 call.progress);
    });
}

void matrix(const Call& call) {
    const fs::path file = call.output();
    if (!file.empty()) checkSmallOutput(keys::output, file, ".mtx", call.overwrite());
    static const Option scale{.name = "scale", .limits = {-1e20, 1e20}};
    const std::optional<double> factor = call.number(scale);

    SparseMatrix sparse = obtainMatrix(call);
    if (factor) scaleMatrix(sparse, *factor);
    const MatrixNorms norms = matrixNorms(sparse);
    Report& report = call.report;
    report.say(fmt::format("{} rows, {} columns and {} entries.", sparse.rows, sparse.columns, sparse.value.size()));
    report.say(fmt::format("1-norm {:.7g}, infinity norm {:.7g}, Frobenius norm {:.7g}.", norms.one, norms.infinity,
                           norms.frobenius));
    report.set("rows", static_cast<double>(sparse.rows));
    report.set("columns", static_cast<double>(sparse.columns));
    report.set("entries", static_cast<double>(sparse.value.size()));
    report.set("norm_1", norms.one);
    report.set("norm_infinity", norms.infinity);
    report.set("norm_frobenius", norms.frobenius);
    if (!file.empty()) {
        call.progress.beginStage("write");
        writeMatrixMarket(file, sparse, call.overwrite(), call.progress);
        call.report.setFile("output", file, "the matrix, in Matrix Market format");
    }
    call.report.setDevice("cpu", call.progress);
}

}  // namespace

Subcommand projectCommand() {
    return {
        {.summary = "Computes a volume's line integrals.",
         .command = Command::project,
         .inputName = "VOLUME",
         .inputHelp = "Its spacing and origin give the grid.",
         .flags = {volumeOutputFlag("STACK"), overwriteFlag()},
         .examples = R"(  tomodesk project volume.mha --detector 512x256 --views 360 --pixel-size 0.1 --output stack.mha
  tomodesk project volume.mha --detector 512x256 --beam cone --vectors path.txt --output stack.tif
)"},
        project};
}

Subcommand backprojectCommand() {
    return {{.summary = "Applies the transpose of project: no filter and no logarithm.",
             .command = Command::backproject,
             .inputName = "STACK",
             .inputHelp = "A folder of images, a stack, one image as a sinogram, or an HDF5 file.",
             .inputRequired = false,
             .flags = {volumeOutputFlag("VOLUME"),
                       {"squared-weights", "",
                        "Writes the diagonal of A'A instead. STACK then gives only its shape, which --detector and "
                        "--views can give too."},
                       overwriteFlag()},
             .examples = R"(  tomodesk backproject stack.mha --angles 0:0.5 --size 256x256x128 --output back.mha
  tomodesk backproject --squared-weights --detector 512x256 --views 360 --pixel-size 0.1 --output weights.mha
)"},
            backproject};
}

Subcommand matrixCommand() {
    return {{.summary = "Builds, reads, scales and writes the system matrix of a small problem, and gives its norms.",
             .command = Command::matrix,
             .inputName = "SOURCE",
             .inputHelp = "A scan or a job to build it for, or a Matrix Market file (.mtx). With none, give --detector "
                          "and --views.",
             .inputRequired = false,
             .flags = {{"output", "FILE.mtx", "Writes the matrix in Matrix Market format."},
                       {"scale", "NUMBER", "Multiplies every entry."},
                       overwriteFlag()},
             .examples = R"(  tomodesk matrix --detector 64x1 --views 90 --pixel-size 0.5 --output system.mtx
  tomodesk matrix system.mtx --scale 0.1 --output scaled.mtx
  tomodesk reconstruct sinogram.tif --values attenuation --algorithm cgls --matrix system.mtx --output slice.mha
)"},
            matrix};
}

}  // namespace tomodesk
