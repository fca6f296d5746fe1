#include "kernels/cpu/projector.hpp"

#include <algorithm>

#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {
namespace {

/// Calls work(view, row, column, owns) for each pixel once for each thread, which owns some rows of the volume.
template <class Work>
void forEachPixelAndSlab(const ProjectorLayout& layout, Progress& progress, Work work) {
    const Index lines = layout.stack.planes * layout.stack.rows;
    forEachBatch(lines, 16, progress, [&](Range batch) {
        forEachPart(layout.volume.rows, ceilDiv(layout.volume.rows, threadCount()), progress, [&](Range slab) {
            for (Index line = batch.begin; line < batch.end; ++line)
                for (int column = 0; column < layout.stack.columns; ++column)
                    work(line / layout.stack.rows, static_cast<int>(line % layout.stack.rows), column, slab);
        });
    });
}

}  // namespace

void project(const ProjectorTask& task, const Block& volume, const Block& stack, Progress& progress) {
    forEachTask(stack.shape.planes * stack.shape.rows, progress, [&](Index line) {
        const Index view = line / stack.shape.rows, row = line % stack.shape.rows;
        for (int column = 0; column < stack.shape.columns; ++column) {
            double sum = 0;
            forEachWeight(task.layout, task.views[view], column, static_cast<int>(row),
                          [&](int x, int y, int z, float weight) { sum += weight * volume.row(z, y)[x]; });
            stack.row(view, row)[column] += static_cast<float>(sum);
        }
    });
}

void backproject(const ProjectorTask& task, const Block& stack, const Block& volume, Progress& progress) {
    forEachPixelAndSlab(task.layout, progress, [&](Index view, int row, int column, Range slab) {
        const float value = stack.row(view, row)[column];
        forEachWeight(task.layout, task.views[view], column, row, [&](int x, int y, int z, float weight) {
            if (y >= slab.begin && y < slab.end) volume.row(z, y)[x] += weight * value;
        });
    });
}

void squaredWeights(const ProjectorTask& task, const Block& volume, Progress& progress) {
    forEachPixelAndSlab(task.layout, progress, [&](Index view, int row, int column, Range slab) {
        thread_local std::vector<std::pair<float*, float>> terms;
        terms.clear();
        forEachWeight(task.layout, task.views[view], column, row, [&](int x, int y, int z, float weight) {
            if (y >= slab.begin && y < slab.end) terms.emplace_back(volume.row(z, y) + x, weight);
        });
        if (task.layout.detectorSampling * task.layout.voxelSampling > 1) std::ranges::sort(terms);
        for (auto term = terms.begin(); term != terms.end();) {
            float *voxel = term->first, sum = 0;
            for (; term != terms.end() && term->first == voxel; ++term) sum += term->second;
            *voxel += sum * sum;
        }
    });
}

}  // namespace tomodesk::cpu
