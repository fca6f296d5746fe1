#include "engine/job/run/forecast.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "engine/core/host_memory.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/job/run/problem.hpp"
#include "engine/job/run/resources.hpp"
#include "engine/operator/fbp/fbp_cut.hpp"
#include "engine/operator/projector_cut.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// Places arrays as Workspace::allocate will.
struct Placement {
    const Workspace& workspace;
    double host = 0, scratch = 0;

    bool add(double bytes) {
        const bool fits = workspace.fitsOnHost(host + bytes);
        (fits ? host : scratch) += bytes;
        return fits;
    }
    /// What is left for pieces once they are there.
    Workspace remainder() const {
        Budget budget = workspace.budget();
        budget.hostBytes -= static_cast<Index>(host);
        return {workspace.workers(), workspace.precision(), budget};
    }
};

std::string counted(std::size_t count, const char* one, const char* many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

Grid largestShare(const Grid& grid, int ranks) {
    return grid.slab({0, ceilDiv(grid.size.planes, ranks)});
}

/// Returns the bytes of the pieces.
double planFbpRun(const OpenedJob& job, const FbpPlan& plan, const Grid& grid, bool toFile, Placement& arrays,
                  Forecast& forecast) {
    const bool card = arrays.workspace.backend().isCard(), inMemory = !toFile && arrays.add(grid.size.bytes());
    const FbpCut::Setting setting{job.source.ready(), inMemory && !card, !inMemory, true};
    FbpCut cut(arrays.remainder(), plan, grid, setting);
    if (const Storage& stored = job.source.stored.storage();
        cut.slabs.size() > 1 && stored.decodesWholePlanes() && !stored.jointBlock()) {
        const Index bytes = Shape{plan.measured.columns, cut.measuredRows.size(), plan.measured.planes}.bytes();
        forecast.plan.push_back(
            fmt::format("The frames are decoded once, into {}.", arrays.add(bytes) ? "memory" : "a scratch file"));
        cut = FbpCut(arrays.remainder(), plan, grid, setting);
    }
    forecast.plan.push_back(fmt::format(
        "The volume is made in {} of up to {}, which {} {}. Each reads up to {} of the {} rows, {} at a time.",
        counted(cut.slabs.size(), "slab", "slabs"), counted(cut.slabs.front().planes.size(), "plane", "planes"),
        cut.slabs.size() == 1 ? "goes" : "go",
        toFile     ? "straight to the output"
        : inMemory ? "to memory"
                   : "to a scratch file",
        cut.mostMeasuredRows, plan.measured.rows, counted(cut.batchViews, "view", "views")));
    return cut.bytes;
}

double planSolverRun(const OpenedJob& job, bool toFile, int ranks, Placement& arrays, Forecast& forecast) {
    const ResolvedJob& resolved = job.resolved;
    const Region region = expectedRegion(resolved);
    const Grid grid = largestShare(region.solved, ranks);
    if (region.surroundings)
        forecast.plan.push_back(fmt::format(
            "What the rays cross outside the grid is solved for first, on {} coarse voxels. With its margin the grid "
            "has {} voxels, and its shadow {} pixels.",
            shapeText(region.surroundings->grid.size), shapeText(region.solved.size),
            shapeText(region.geometry.stackShape())));
    const SolverArrays counts = solverArrays(resolved, region, ranks);
    const bool card = arrays.workspace.backend().isCard(), resident = arrays.workspace.fitsOnCard(counts.bytes());
    for (int k = 0; k < std::max(counts.volumes, counts.stacks) && !resident; ++k) {
        if (k < counts.stacks) arrays.add(counts.stackBytes);
        if (k < counts.volumes) arrays.add(counts.volumeBytes);
    }
    const bool held = resident || (!card && arrays.scratch == 0);
    forecast.plan.push_back(fmt::format("{} keeps {} volumes and {} stacks, {} in all, {}.",
                                        resolved.choice("algorithm"), counts.volumes, counts.stacks,
                                        byteCountText(counts.bytes()),
                                        resident              ? "on the GPU"
                                        : arrays.scratch == 0 ? "in memory"
                                        : arrays.host == 0    ? "in scratch files"
                                                              : "in memory and in scratch files"));
    if (!toFile) arrays.add(counts.volumeBytes);
    const Index room = arrays.remainder().blockBytes();
    if (held) return resident ? counts.bytes() : std::min<double>(room, (counts.volumeBytes + counts.stackBytes) / 4);
    const auto cut = ProjectorCut::backward(arrays.remainder(), region.geometry, grid, false, false);
    forecast.plan.push_back(fmt::format("They pass through the {} in {} of up to {}, {} at a time.",
                                        card ? "GPU" : "memory", counted(cut.slabs.size(), "slab", "slabs"),
                                        counted(cut.slabs.front().size(), "plane", "planes"),
                                        counted(cut.batches.front().size(), "view", "views")));
    return std::min<double>(room, 2 * (grid.slab(cut.slabs.front()).size.bytes() + cut.largestPart.bytes()));
}

bool onOneDisk(const fs::path& first, const fs::path& second) {
    struct stat a{}, b{};
    return stat(first.c_str(), &a) == 0 && stat(second.c_str(), &b) == 0 && a.st_dev == b.st_dev;
}

void checkScratch(const OpenedJob& job, const fs::path& folder, double bytes, double outputBytes) {
    if (bytes == 0) return;
    std::error_code failed;
    const fs::space_info disk = fs::space(folder, failed);
    if (failed || !fs::is_directory(folder)) throw OptionError("scratch", "there is no folder {}", folder.string());
    if (bytes + outputBytes > disk.available)
        throw OptionError(job.resolved.find("scratch") || job.resolved.find("memory-limit") ? "scratch" : "size",
                          "what doesn't fit in memory needs {} of scratch files in {}{}, and that disk has {} free",
                          byteCountText(bytes), folder.string(),
                          outputBytes > 0 ? fmt::format(", beside {} for the output", byteCountText(outputBytes)) : "",
                          byteCountText(disk.available));
}

}  // namespace

Workspace solverWorkspace(const OpenedJob& job, const Region& region, const Workspace& workspace, int ranks) {
    const SolverArrays counts = solverArrays(job.resolved, region, ranks);
    // The projections may be there already.
    const double kept = std::min<double>(workspace.budget().onCard->liveBytes(), counts.stackBytes);
    return workspace.fitsOnCard(counts.bytes() - kept) ? workspace : workspace.offCard();
}

Forecast forecastMemory(const OpenedJob& job, const Workspace& workspace, const FbpPlan* plan,
                        const VolumeOutput* output, const Ranks& all) {
    const int ranks = all.inJob().count;
    constexpr double mostBytes = 9e18;
    const auto whole = [](double bytes) { return static_cast<Index>(std::min(bytes, +mostBytes)); };
    const Budget& budget = workspace.budget();
    const Shape size = job.resolved.grid.size;
    Forecast forecast{.device = workspace.name(),
                      .availableMemoryBytes = budget.hostBytes + preparationBytes(job),
                      .diskBytes = output != nullptr ? whole(VolumeDraft::bytes(*output, size)) : size.bytes()};
    try {
        checkLimits(job, workspace);
        Placement arrays{workspace};
        if (job.source.stored.storage().jointBlock()) {
            arrays.scratch = job.source.stored.shape().bytes();
            forecast.plan.emplace_back(
                "The scan is compressed across its frames, so it is first unpacked to a scratch file.");
        }
        const Grid grid = largestShare(job.resolved.grid, ranks);
        const double pieces = plan != nullptr ? planFbpRun(job, *plan, grid, output != nullptr, arrays, forecast)
                                              : planSolverRun(job, output != nullptr, ranks, arrays, forecast);
        const bool card = workspace.backend().isCard();
        const double passing = card ? OwnMemory().transferBytes * workspace.workers().size() : pieces;
        forecast.memoryBytes =
            std::min(whole(arrays.host + passing) + preparationBytes(job), forecast.availableMemoryBytes);
        if (card)
            forecast.gpuMemoryBytes =
                std::min(whole(pieces + std::min<double>(budget.kernelBytes(), pieces / 4)), budget.cardBytes);
        forecast.scratchBytes = whole(arrays.scratch);
        if (workspace.workers().size() > 1)
            forecast.plan.push_back(fmt::format("{} workers take the pieces in turn.", workspace.workers().size()));
        if (ranks > 1) forecast.plan.push_back(fmt::format("That is for each of {} ranks.", ranks));
        const bool beside = output != nullptr && onOneDisk(budget.scratch, resolvedOutput(output->path).parent_path());
        checkScratch(job, budget.scratch, arrays.scratch * (beside ? ranks : all.onMachine().count),
                     beside ? forecast.diskBytes : 0);
    } catch (const OptionError& error) {
        forecast.refusal = error;
    }
    return forecast;
}

}  // namespace tomodesk
