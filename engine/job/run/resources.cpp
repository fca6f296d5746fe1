#include "engine/job/run/resources.hpp"

#include <algorithm>

#include "engine/backend/devices.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

/// Two planes of the volume and one view, in each of the buffers that they pass through.
Index leastOperatorBytes(const ResolvedJob& job, Index griddingBytes) {
    const Index plane = Shape{job.grid.size.columns, job.grid.size.rows, 1}.bytes();
    const Index view = Shape{job.geometry.columns, job.geometry.rows, 1}.bytes();
    return std::max(4 * plane, 10 * view) + griddingBytes;
}

/// On the host, where tv's arithmetic needs three planes of six arrays.
Index leastHostBytes(const ResolvedJob& job, Index griddingBytes) {
    const Shape size = job.grid.size;
    const Index arithmetic = job.get<std::string>("algorithm") == "tv"
                                 ? Shape{size.columns, size.rows, 6 * std::min<Index>(size.planes, 3)}.bytes()
                                 : 0;
    return std::max(leastOperatorBytes(job, griddingBytes), arithmetic) / 3 * 4;
}

/// As an option takes it, and never less than `bytes`.
std::string limitText(double bytes) {
    return fmt::format("{:.0f}M", std::ceil(bytes / (1 << 20)));
}

}  // namespace

Resources::Resources(const ResolvedJob& job, Ranks::Place place)
    : workers_(blaming("device", [&] { return openBackends(job.choice("device"), place.rank); })), place_(place) {}

Workspace Resources::workspace(const OpenedJob& job, const std::filesystem::path& output) const {
    const ResolvedJob& resolved = job.resolved;
    Budget budget = ledgers_;
    const double free = Budget::usualHostShare * (availableHostMemory() + budget.onHost->liveBytes()) / place_.count;
    budget.hostBytes = static_cast<Index>(resolved.get<double>("memory-limit").value_or(free)) - preparationBytes(job);
    budget.leastPieceBytes = leastHostBytes(resolved, workers_.front()->isCard() ? 0 : job.leastGriddingOnCpu);
    if (workers_.front()->isCard()) {
        const Index ranksEach = resolved.choice("device").starts_with("cuda:") || place_.count == 1
                                    ? place_.count
                                    : ceilDiv(place_.count, std::ssize(usableDevices()) - 1);
        double each = INFINITY;
        for (const auto& worker : workers_) {
            // Workers on one card share it.
            const double sharing = std::ranges::count(workers_, worker->name(), &Backend::name);
            const double there = 1.0 * (worker->availableBytes() + budget.onCard->liveBytes());
            const auto limit = resolved.get<double>("gpu-memory-limit");
            each = std::min(
                each, (limit ? std::min(*limit, 0.95 * there) : Budget::usualCardShare * there / ranksEach) / sharing);
        }
        budget.cardBytes = static_cast<Index>(each);
    }
    budget.scratch = scratchFolder(resolved, output);
    return {workers_, precision(resolved), budget};
}

Index preparationBytes(const OpenedJob& job) {
    if (!job.source.stored || job.source.ready()) return 0;
    const Preparation& preparation = job.source.preparation;
    const Corrections& corrections = preparation.corrections;
    std::vector<double> times;
    std::ranges::unique_copy(corrections.viewsBeforeFlat, std::back_inserter(times));
    const Index tables = (preparation.values == FrameValues::intensity ? 2 : 0) +
                         (corrections.stripeWidth > 0 ? 3 : 0) + std::ssize(times);
    const Selection& used = job.resolved.selection;
    const double cache = job.source.stored.storage().decodesWholePlanes()
                             ? job.resolved.get<double>("memory-limit").value_or(0) / 16
                             : 0;
    return Shape{used.columns.size(), used.rows.size(), tables}.bytes() + static_cast<Index>(cache);
}

void checkLimits(const OpenedJob& job, const Workspace& workspace) {
    const Budget& budget = workspace.budget();
    const auto refuse = [&](const char* name, double needed, Index given) {
        const bool typed = job.resolved.find(name) != nullptr;
        throw OptionError(typed ? name : "size",
                          "the least piece of work, a few planes and views, needs {} of {}, and {} is {}",
                          limitText(needed), name == std::string_view("memory-limit") ? "memory" : "GPU memory",
                          typed ? "the limit" : "the usual share of what is free", byteCountText(given));
    };
    if (const Index own = preparationBytes(job); budget.hostBytes < budget.leastPieceBytes)
        refuse("memory-limit", 1.1 * (budget.leastPieceBytes + own), budget.hostBytes + own);
    if (!workspace.backend().isCard()) return;
    const Index sharing = std::ranges::count(workspace.workers(), workspace.backend().name(), &Backend::name);
    if (const double least = 1.1 * leastOperatorBytes(job.resolved, job.leastGriddingOnCard); budget.cardBytes < least)
        refuse("gpu-memory-limit", least * sharing, budget.cardBytes * sharing);
}

}  // namespace tomodesk
