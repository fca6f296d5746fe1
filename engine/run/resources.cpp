#include "engine/run/resources.hpp"

#include <algorithm>

#include "engine/backend/devices.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

/// Two planes of the volume and one view, in each of the buffers that they pass through.
Index leastOperatorBytes(const ResolvedJob& job, Index methodBytes) {
    const Index plane = Shape{job.grid.size.columns, job.grid.size.rows, 1}.bytes();
    const Index view = Shape{job.geometry.columns, job.geometry.rows, 1}.bytes();
    return std::max(4 * plane, 10 * view) + methodBytes;
}

/// On the host, where a step that reads neighboring planes needs three of each array.
Index leastHostBytes(const ResolvedJob& job, Index methodBytes) {
    const Shape size = job.grid.size;
    const Index arrays = job.iterative() ? job.method().iterative->stencilArrays : 0;
    const Index arithmetic = Shape{size.columns, size.rows, arrays * std::min<Index>(size.planes, 3)}.bytes();
    return std::max(leastOperatorBytes(job, methodBytes), arithmetic) / 3 * 4;
}

/// As an option takes it, and never less than `bytes`.
std::string limitText(double bytes) {
    return fmt::format("{:.0f}M", std::ceil(bytes / (1 << 20)));
}

}  // namespace

Resources::Resources(const ResolvedJob& job, Ranks::Place place)
    : workers_(blaming(keys::device, [&] { return openBackends(job.choice(keys::device), place.rank); })),
      place_(place) {}

Workspace Resources::workspace(const OpenedJob& job, const std::filesystem::path& output) const {
    const ResolvedJob& resolved = job.resolved;
    Budget budget = ledgers_;
    const double free = Budget::usualHostShare * (availableHostMemory() + budget.onHost->liveBytes()) / place_.count;
    budget.hostBytes = static_cast<Index>(resolved.get(keys::memoryLimit).value_or(free)) - preparationBytes(job);
    budget.leastPieceBytes = leastHostBytes(resolved, workers_.front()->isCard() ? 0 : job.least.onCpu);
    if (workers_.front()->isCard()) {
        const Index ranksEach = resolved.choice(keys::device).starts_with("cuda:") || place_.count == 1
                                    ? place_.count
                                    : ceilDiv(place_.count, std::ssize(usableDevices()) - 1);
        double each = INFINITY;
        for (const auto& worker : workers_) {
            // Workers on one card share it.
            const double sharing = std::ranges::count(workers_, worker->name(), &Backend::name);
            const double there = 1.0 * (worker->availableBytes() + budget.onCard->liveBytes());
            const auto limit = resolved.get(keys::gpuMemoryLimit);
            each = std::min(
                each, (limit ? std::min(*limit, 0.95 * there) : Budget::usualCardShare * there / ranksEach) / sharing);
        }
        budget.cardBytes = static_cast<Index>(each);
    }
    budget.scratch = scratchFolder(resolved, output);
    return Workspace(workers_, precision(resolved), budget).withProjector(projectorKind(resolved));
}

Workspace DeviceCache::workspace(const OpenedJob& job, const std::function<void()>& leave,
                                 const std::filesystem::path& output, Ranks::Place place) {
    const std::string device = job.resolved.choice(keys::device);
    const std::pair limits(job.resolved.get(keys::memoryLimit), job.resolved.get(keys::gpuMemoryLimit));
    if (!resources_ || device != device_ || limits != limits_) {
        const Resources wanted(job.resolved, place);
        if (!resources_ || limits != limits_ ||
            !std::ranges::equal(resources_->workers(), wanted.workers(), {}, &Backend::name, &Backend::name)) {
            leave();
            resources_ = wanted;
            speedModel_.emplace(*wanted.workers().front());
        }
        device_ = device;
        limits_ = limits;
    }
    return resources_->workspace(job, output);
}

Index preparationBytes(const OpenedJob& job) {
    if (!job.source.stored || job.source.ready()) return 0;
    const Preparation& preparation = job.source.preparation;
    const Index tables = (preparation.values == FrameValues::intensity ? 2 : 0) + preparation.corrections.tables();
    const Selection& used = job.resolved.selection;
    const double cache =
        job.source.stored.storage().decodesWholePlanes() ? job.resolved.get(keys::memoryLimit).value_or(0) / 16 : 0;
    const Index scans = std::max<Index>(std::ssize(job.source.joined), 1);
    return scans * (Shape{used.columns.size(), used.rows.size(), tables}.bytes() + static_cast<Index>(cache / scans));
}

void checkLimits(const OpenedJob& job, const Workspace& workspace) {
    const Budget& budget = workspace.budget();
    const auto refuse = [&](const Option& name, double needed, Index given) {
        const bool typed = job.resolved.find(name) != nullptr;
        throw OptionError(typed ? name : keys::size,
                          "the least piece of work, a few planes and views, needs {} of {}, and {} is {}",
                          limitText(needed), name == keys::memoryLimit ? "memory" : "GPU memory",
                          typed ? "the limit" : "the usual share of what is free", byteCountText(given));
    };
    if (const Index own = preparationBytes(job); budget.hostBytes < budget.leastPieceBytes)
        refuse(keys::memoryLimit, 1.1 * (budget.leastPieceBytes + own), budget.hostBytes + own);
    if (!workspace.backend().isCard()) return;
    const Index sharing = std::ranges::count(workspace.workers(), workspace.backend().name(), &Backend::name);
    if (const double least = 1.1 * leastOperatorBytes(job.resolved, job.least.onCard); budget.cardBytes < least)
        refuse(keys::gpuMemoryLimit, least * sharing, budget.cardBytes * sharing);
}

}  // namespace tomodesk
