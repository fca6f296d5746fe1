#include "kernels/cpu/projector/general_projector.hpp"

#include <array>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "kernels/cpu/projector/tracks.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {
namespace {

/// Neighbouring pixels of one view.
struct Patch {
    Index view;
    Range columns, rows;

    template <class Visit>
    void forEachPixel(Visit visit) const {
        for (Index row = rows.begin; row < rows.end; ++row)
            for (Index column = columns.begin; column < columns.end; ++column)
                visit(static_cast<int>(column), static_cast<int>(row));
    }
};

/// Cuts a stack into patches of about `rays` rays.
class Patches {
public:
    Patches(const ProjectorLayout& layout, Index rays) : views_(layout.stack.planes) {
        const Index pixels = ceilDiv(rays, layout.detectorSampling * layout.detectorSampling);
        const Index height = lesser(layout.stack.rows, ceilDiv(pixels, 64));
        columns_ = Range{0, layout.stack.columns}.split(pixels / height);
        rows_ = Range{0, layout.stack.rows}.split(height);
    }

    Index count() const { return views_ * std::ssize(columns_) * std::ssize(rows_); }
    Patch operator[](Index index) const {
        const Index band = index / std::ssize(columns_);
        return {band / std::ssize(rows_), columns_[index % std::ssize(columns_)], rows_[band % std::ssize(rows_)]};
    }

private:
    Index views_;
    std::vector<Range> columns_, rows_;
};

constexpr Index raysPerPatch = 1024;

Vector3<int> fineSize(const ProjectorLayout& layout) {
    return Vector3<Index>{layout.volume.columns, layout.volume.rows, layout.volume.planes}.as<int>() *
           layout.voxelSampling;
}

/// Calls visit(axis, track, gain, column, row) for each ray of a patch that can touch the grid.
template <class Visit>
void forEachTrack(const ProjectorTask& task, const Patch& patch, Visit visit) {
    const ProjectorLayout& layout = task.layout;
    const int samples = layout.detectorSampling * layout.detectorSampling;
    patch.forEachPixel([&](int column, int row) {
        for (int sample = 0; sample < samples; ++sample) {
            const Ray ray = sampleRay(layout, task.views[patch.view], column, row, sample);
            const Path path = pathOf(ray, layout.voxel / static_cast<float>(layout.voxelSampling));
            const SliceSpan slices = slicesCrossed(ray, path, fineSize(layout));
            const int p = path.axis == 0 ? 1 : 0, q = path.axis == 2 ? 1 : 2;
            if (slices.first <= slices.last)
                visit(path.axis, Track{path.start[p], path.step[p], path.start[q], path.step[q], slices, 0},
                      path.stepLength / static_cast<float>(samples), column, row);
        }
    });
}

using TracksByAxis = std::array<std::vector<Track>, 3>;

void projectPatches(const ProjectorTask& task, const Block& volume, const Block& stack, Progress& progress) {
    const Patches patches(task.layout, raysPerPatch);
    forEachTask(patches.count(), progress, [&](Index index) {
        const Patch patch = patches[index];
        TracksByAxis tracks;
        std::array<std::vector<std::pair<float*, float>>, 3> pixelsAndGains;
        forEachTrack(task, patch, [&](int axis, const Track& track, float gain, int column, int row) {
            tracks[axis].push_back(track);
            pixelsAndGains[axis].emplace_back(stack.row(patch.view, row) + column, gain);
        });
        for (int axis = 0; axis < 3; ++axis) {
            // A few slices at a time stay in the cache from one ray to the next.
            for (const Range slices : Range{0, fineSize(task.layout)[axis]}.split(32))
                followTracks(Pass::forward, {volume, task.layout.voxelSampling, axis, slices, tracks[axis]});
            auto track = tracks[axis].begin();
            for (const auto& [pixel, gain] : pixelsAndGains[axis]) *pixel += gain * track++->value;
        }
    });
}

/// A ray writes to its own slices alone. So threads share the rays of an axis, and each owns some of its slices.
void backprojectPatches(Pass pass, const ProjectorTask& task, const Block& volume, const Block& stack,
                        Progress& progress) {
    constexpr Index patchesPerBatch = 128;
    const Patches patches(task.layout, raysPerPatch);
    const int sampling = task.layout.voxelSampling;
    std::vector<TracksByAxis> batchTracks(patchesPerBatch);
    forEachBatch(patches.count(), patchesPerBatch, progress, [&](Range batch) {
        forEachTask(batch.size(), [&](Index index) {
            const Patch patch = patches[batch.begin + index];
            for (auto& tracks : batchTracks[index]) tracks.clear();
            forEachTrack(task, patch, [&](int axis, Track track, float gain, int column, int row) {
                track.value = gain * (pass == Pass::squared ? gain : stack.row(patch.view, row)[column]);
                batchTracks[index][axis].push_back(track);
            });
        });
        for (int axis = 0; axis < 3; ++axis) {
            const auto parts = Range{0, fineSize(task.layout)[axis]}.split(roundUp(16, sampling));
            forEachTask(std::ssize(parts), [&](Index part) {
                progress.checkpoint();
                for (Index index = 0; index < batch.size(); ++index)
                    followTracks(pass, {volume, sampling, axis, parts[part], batchTracks[index][axis]});
            });
        }
        progress.advance(1);
    });
}

/// With supersampling, a pixel has several terms for a voxel, which are summed before they are squared.
void addSquaredSums(const ProjectorTask& task, const Block& volume, Progress& progress) {
    const Index longest = greater(greater(volume.shape.columns, volume.shape.rows), volume.shape.planes);
    const Patches patches(task.layout, ceilDiv(8192, longest));
    std::vector<std::vector<std::pair<float*, float>>> squares(4 * threadCount());
    forEachBatch(patches.count(), std::ssize(squares), progress, [&](Range batch) {
        forEachTask(batch.size(), progress, [&](Index index) {
            const Patch patch = patches[batch.begin + index];
            std::pmr::monotonic_buffer_resource memory;
            std::pmr::unordered_map<float*, float> weights(8 * longest, &memory);
            squares[index].clear();
            patch.forEachPixel([&](int column, int row) {
                weights.clear();
                forEachWeight(task.layout, task.views[patch.view], column, row,
                              [&](int x, int y, int z, float weight) { weights[volume.row(z, y) + x] += weight; });
                for (const auto& [voxel, weight] : weights) squares[index].emplace_back(voxel, weight * weight);
            });
        });
        for (Index index = 0; index < batch.size(); ++index)
            for (const auto& [voxel, square] : squares[index]) *voxel += square;
    });
}

}  // namespace

void runGeneralProjector(Pass pass, const ProjectorTask& task, const Block& volume, const Block& stack,
                         Progress& progress) {
    if (pass == Pass::forward)
        projectPatches(task, volume, stack, progress);
    else if (pass == Pass::squared && task.layout.detectorSampling * task.layout.voxelSampling > 1)
        addSquaredSums(task, volume, progress);
    else
        backprojectPatches(pass, task, volume, stack, progress);
}

}  // namespace tomodesk::cpu
