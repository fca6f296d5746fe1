// How a LayeredTask is cut into passes that suit the scratch memory and the length of a launch.
#pragma once

#include "kernels/cuda/runtime/device.hpp"
#include "kernels/shared/layer_ranges.hpp"

namespace tomodesk::cuda::layered {

/// Some layers and labels of one axis, in some views. Kernels take it by value.
struct Pass {
    Layers layers;
    int axis, columns, rows;
    /// On the card.
    const LayeredView* views;
    const ViewGroup* groups;
    int viewCount, groupCount;
    int firstLayer, layerCount;
    /// A chunk has 64 or 128 labels.
    int firstLabel, chunks, chunkLabels;

    TOMODESK_HD int firstSlice() const { return firstLayer * layers.thickness; }
    TOMODESK_HD int slices() const { return layers.end(firstLayer + layerCount - 1) - firstSlice(); }
    TOMODESK_HD int labels() const { return chunks * chunkLabels; }
    Range layerRange() const { return {firstLayer, firstLayer + layerCount}; }
    Range labelRange() const { return {firstLabel, firstLabel + labels()}; }

    Index updates() const { return Index{viewCount} * slices() * layers.across * labels(); }
    /// Words of eight halves, for the labels of each column of each view in each layer, and of each voxel of a slice
    /// in each group.
    Index viewWords() const { return Index{layerCount} * viewCount * columns * labels() / 8; }
    Index voxelWords() const { return Index{groupCount} * slices() * layers.across * labels() / 8; }
};

/// Whole or partial groups of one axis that go through their passes together.
struct Crew {
    Range views;
    std::vector<ViewGroup> groups;
    /// Without their tables.
    std::vector<Pass> passes;

    Range planesOf(const LayeredTask& task, const Pass& pass) const;
    /// The most rows that a chunk of the pass touches in one group.
    Index chunkRows(const LayeredTask& task, const Pass& pass) const;
};

struct Schedule {
    std::vector<Crew> crews;
    /// The most that a pass needs.
    Index viewWords = 0, voxelWords = 0;
    Index updatesPerLaunch = 0;

    /// The scratch is to hold `spareGroups` more groups than a pass has.
    Schedule(const Device& device, const LayeredTask& task, int spareGroups);

    /// Calls prepare(crew), and then work(crew, pass, what that returned) for each of its passes.
    template <class Prepare, class Work>
    void run(Device& device, const LayeredTask& task, Progress& progress, Prepare prepare, Work work) const {
        const auto views = device.upload<LayeredView>(task.views);
        // Many short passes count as one long launch. Else too few would be queued to cover the next upload.
        Index queued = 0;
        for (const Crew& crew : crews) {
            const auto groups = device.upload<ViewGroup>(crew.groups);
            auto prepared = prepare(crew);
            for (std::size_t k = 0; k < crew.passes.size(); ++k) {
                Pass pass = crew.passes[k];
                pass.views = views.get() + crew.views.begin;
                pass.groups = groups.get();
                work(crew, pass, prepared);
                queued += pass.updates();
                if (queued < updatesPerLaunch / 2) continue;
                queued = 0;
                const double done = crew.views.begin + crew.views.size() * (k + 1.0) / crew.passes.size();
                device.pace(progress, done / task.views.size());
            }
        }
        device.pace(progress, 1);
    }
};

}  // namespace tomodesk::cuda::layered
