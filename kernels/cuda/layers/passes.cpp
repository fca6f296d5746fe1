#include "kernels/cuda/layers/passes.hpp"

#include <algorithm>

#include "kernels/cuda/packed_lines.hpp"

namespace tomodesk::cuda::layered {
namespace {

constexpr Index chunkLabels = 128, chunkBytes = 2 * chunkLabels;

/// The layers of a pass share their reading of the rows, but deeper ones share fewer of those.
constexpr Index mostSlices = 384;

/// What one chunk of one layer takes.
struct Sizes {
    Index viewBytes, groupBytes, spareGroups;

    Index bytes(Index views, Index groups) const { return views * viewBytes + (groups + spareGroups) * groupBytes; }
};

/// A crew saves passes over the volume, unless its groups see different heights, as in a helix.
std::vector<Crew> crewsOf(const LayeredTask& task, int axis, Sizes sizes, Index scratch) {
    const Range layers{0, task.layers(axis).count()};
    const Index mostViews = std::min((scratch - sizes.bytes(0, 1)) / sizes.viewBytes, banded::mostLines);
    std::vector<Crew> crews;
    Range labels;
    Index ownLabels = 0;
    for (const ViewGroup& whole : groupsWithin(task, axis, {0, std::ssize(task.views)})) {
        const Range all{whole.firstView, whole.endView};
        for (const Range views : all.split(ceilDiv(all.size(), ceilDiv(all.size(), mostViews)))) {
            const ViewGroup group = groupsWithin(task, axis, views).front();
            const Range own = labelsOf(task, group, layers);
            const auto fits = [&](const Crew& crew) {
                const Index count = crew.views.size() + views.size(), groups = std::ssize(crew.groups) + 1;
                return count <= banded::mostLines && sizes.bytes(count, groups) <= scratch &&
                       spanning(labels, own).size() <= 1.15 * (ownLabels + own.size()) / groups + 0.5 * chunkLabels;
            };
            if (crews.empty() || !fits(crews.back())) {
                crews.push_back({{views.begin, views.begin}});
                labels = {};
                ownLabels = 0;
            }
            crews.back().views.end = views.end;
            crews.back().groups.push_back(group);
            labels = spanning(labels, own);
            ownLabels += own.size();
        }
    }
    return crews;
}

/// A pass takes at most `units` chunks, over all its layers.
void addPasses(const LayeredTask& task, int axis, Index units, Crew& crew) {
    const Layers layers = task.layers(axis);
    const Index deepest = std::clamp<Index>(mostSlices / layers.thickness, 1, units);
    const Index layersEach = ceilDiv(layers.count(), ceilDiv(layers.count(), deepest));
    for (const Range some : Range{0, layers.count()}.split(layersEach)) {
        Range labels;
        for (const ViewGroup& group : crew.groups) labels = spanning(labels, labelsOf(task, group, some));
        const auto add = [&](Index firstLabel, Index chunks, Index each) {
            crew.passes.push_back({layers, axis, static_cast<int>(task.stack.columns),
                                   static_cast<int>(task.stack.rows), nullptr, nullptr,
                                   static_cast<int>(crew.views.size()), static_cast<int>(crew.groups.size()),
                                   static_cast<int>(some.begin), static_cast<int>(some.size()),
                                   static_cast<int>(firstLabel), static_cast<int>(chunks), static_cast<int>(each)});
        };
        const Index halves = ceilDiv(labels.size(), chunkLabels / 2);
        const Range whole{0, halves / 2};
        for (Index k = 0, count = ceilDiv(whole.size(), units / some.size()); k < count; ++k)
            add(labels.begin + whole.share(k, count).begin * chunkLabels, whole.share(k, count).size(), chunkLabels);
        if (halves % 2 == 1) add(labels.begin + whole.end * chunkLabels, 1, chunkLabels / 2);
    }
}

}  // namespace

Range Crew::planesOf(const LayeredTask& task, const Pass& pass) const {
    Range planes;
    for (const ViewGroup& group : groups)
        planes = spanning(planes, tomodesk::planesOf(task, group, pass.layerRange(), pass.labelRange()));
    return planes;
}

Index Crew::chunkRows(const LayeredTask& task, const Pass& pass) const {
    Index most = 0;
    for (const ViewGroup& group : groups)
        for (const Range labels : pass.labelRange().split(pass.chunkLabels))
            most = std::max(most, rowsOf(task, group, pass.layerRange(), labels).size());
    return most;
}

Schedule::Schedule(const Device& device, const LayeredTask& task, int spareGroups) {
    // Each pass reads or writes its part of both arrays, so it is worth as much scratch as an array takes.
    const Index allowed = device.scratchFor(7 * std::max(task.volume.bytes(), task.stack.bytes()));
    // Large voxels take several windows of columns.
    updatesPerLaunch = device.updatesPerLaunch(static_cast<int>(6 * std::max(task.mostRowsPerLabel / 2.5f, 1.f)));
    for (const int axis : {0, 1}) {
        const Layers layers = task.layers(axis);
        const Index voxels = Index{std::min(layers.thickness, layers.along)} * layers.across;
        const Sizes sizes{task.stack.columns * chunkBytes, voxels * chunkBytes, spareGroups};
        const Index scratch = std::max(allowed, sizes.bytes(4, 1));
        for (Crew& crew : crewsOf(task, axis, sizes, scratch)) {
            const Index fitting = scratch / sizes.bytes(crew.views.size(), std::ssize(crew.groups));
            const Index timely = updatesPerLaunch / (crew.views.size() * voxels * chunkLabels);
            addPasses(task, axis, std::max<Index>(std::min(fitting, timely), 1), crew);
            for (const Pass& pass : crew.passes) {
                viewWords = std::max(viewWords, pass.viewWords());
                voxelWords = std::max(voxelWords, pass.voxelWords());
            }
            crews.push_back(std::move(crew));
        }
    }
}

}  // namespace tomodesk::cuda::layered
