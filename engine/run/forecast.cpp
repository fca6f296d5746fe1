#include "engine/run/forecast.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "engine/core/host_memory.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

bool onOneDisk(const fs::path& first, const fs::path& second) {
    struct stat a{}, b{};
    return stat(first.c_str(), &a) == 0 && stat(second.c_str(), &b) == 0 && a.st_dev == b.st_dev;
}

void checkScratch(const OpenedJob& job, const fs::path& folder, double bytes, double outputBytes) {
    if (bytes == 0) return;
    std::error_code failed;
    const fs::space_info disk = fs::space(folder, failed);
    if (failed || !fs::is_directory(folder)) throw OptionError(keys::scratch, "there is no folder {}", folder.string());
    if (bytes + outputBytes > disk.available)
        throw OptionError(job.resolved.has(keys::scratch) || job.resolved.has(keys::memoryLimit)
                              ? static_cast<const Option&>(keys::scratch)
                              : keys::size,
                          "what doesn't fit in memory needs {} of scratch files in {}{}, and that disk has {} free",
                          byteCountText(bytes), folder.string(),
                          outputBytes > 0 ? fmt::format(", beside {} for the output", byteCountText(outputBytes)) : "",
                          byteCountText(disk.available));
}

}  // namespace

std::string counted(std::size_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

bool floatsWaitInMemory(const ResolvedJob& job, const Workspace& workspace, const VolumeOutput& output,
                        const Ranks& ranks) {
    // They leave most of the memory to the work, and all of it to a solver.
    return VolumeDraft::waits(output) && !job.iterative() && ranks.alone() &&
           workspace.fitsOnHost(4.0 * job.grid.size.bytes());
}

Forecast forecastMemory(const OpenedJob& job, const Workspace& workspace, const VolumeOutput* output, const Ranks& all,
                        const std::function<double(Placement&, std::vector<std::string>&)>& place) {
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
        Placement arrays{workspace, ranks, output != nullptr};
        if (job.source.stored.storage().jointBlock()) {
            arrays.scratch = job.source.stored.shape().bytes();
            forecast.plan.emplace_back(
                "The scan is compressed across its frames, so it is first unpacked to a scratch file.");
        }
        if (output != nullptr && floatsWaitInMemory(job.resolved, workspace, *output, all)) arrays.add(size.bytes());
        const double pieces = place(arrays, forecast.plan);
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
