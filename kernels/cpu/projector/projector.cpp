#include "kernels/cpu/projector/projector.hpp"

#include <algorithm>
#include <atomic>

#include "kernels/cpu/projector/general_projector.hpp"
#include "kernels/cpu/projector/leaning_projector.hpp"
#include "kernels/cpu/projector/upright_projector.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {
namespace {

bool isLevel(const RayView& view, Index rows) {
    const DetectorField& rays = view.direction;
    return rays.middle.z == 0 && rays.perColumn.z == 0 && rays.bend.z == 0 && (rays.perRow.z == 0 || rows == 1);
}

/// Whether a ray advances fastest along z. In an upright view, the first and the last row are the steepest.
bool hasSteepRays(const ProjectorTask& task) {
    const Shape stack = task.layout.stack;
    std::atomic<bool> steep = false;
    forEachTask(stack.planes, [&](Index view) {
        for (Index column = 0; column < stack.columns; ++column)
            for (const Index row : {Index{0}, stack.rows - 1})
                if (dominantAxis(rayThrough(task.views[view], stack, column, row).direction) == 2) steep = true;
    });
    return steep;
}

void run(Pass pass, const ProjectorTask& task, const Block& volume, const Block& stack, Progress& progress) {
    if (task.layout.volume.count() == 0 || task.layout.stack.count() == 0) return progress.advance(1);
    const Method method = methodFor(task);
    if (method == Method::general || (method == Method::leaning && pass == Pass::squared))
        runGeneralProjector(pass, task, volume, stack, progress);
    else if (method == Method::leaning)
        runLeaningProjector(pass, task, volume, stack, progress);
    else
        runUprightProjector(pass, method, task, volume, stack, progress);
}

}  // namespace

Method methodFor(const ProjectorTask& task) {
    const Index rows = task.layout.stack.rows, planes = task.layout.volume.planes;
    if (task.layout.detectorSampling > 1 || task.layout.voxelSampling > 1) return Method::general;
    if (!std::ranges::all_of(task.views, &RayView::upright))
        return suitsLeaningProjector(task) ? Method::leaning : Method::general;
    // The level kernels work on every plane for every view, which a helical scan would mostly waste.
    if (planes <= 8 * rows && std::ranges::all_of(task.views, [rows](const RayView& v) { return isLevel(v, rows); }))
        return planes < 3 ? Method::planar : Method::level;
    return rows >= 4 && !hasSteepRays(task) ? Method::rising : Method::general;
}

void project(const ProjectorTask& task, const Block& volume, const Block& stack, Progress& progress) {
    run(Pass::forward, task, volume, stack, progress);
}

void backproject(const ProjectorTask& task, const Block& stack, const Block& volume, Progress& progress) {
    run(Pass::backward, task, volume, stack, progress);
}

void squaredWeights(const ProjectorTask& task, const Block& volume, Progress& progress) {
    run(Pass::squared, task, volume, {}, progress);
}

}  // namespace tomodesk::cpu
