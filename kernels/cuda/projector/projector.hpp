// The projector and its transpose on the GPU. Every function adds to its output.
#pragma once

#include <optional>

#include "kernels/cuda/runtime/texture.hpp"
#include "kernels/shared/joseph.hpp"

namespace tomodesk::cuda {

struct ProjectorCall {
    const ProjectorTask& task;
    Block volume, stack;
};

/// Which kernels serve a task. Both directions take the same path.
enum class ProjectorPath {
    tensorCores,  ///< parallel beam whose rays stay in their slices, at `fast`
    sheets,       ///< an upright detector that sees the whole grid in front of the source
    rays          ///< all else
};

ProjectorPath choosePath(const ProjectorTask& task);
/// False if no ray of the task advances fastest along `axis`.
bool mayAdvanceAlong(const ProjectorTask& task, int axis);

/// True if no ray between four corners advances fastest along `axis`. The directions in which another axis leads form
/// a convex cone.
TOMODESK_HD bool anotherAxisLeads(const Vec3f (&directions)[4], int axis) {
    for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
        const float sign = std::copysign(1.f, directions[0][other]);
        bool leads = true;
        for (const Vec3f direction : directions)
            leads = leads && sign * direction[other] > 1.001f * std::abs(direction[axis]);
        if (leads) return true;
    }
    return false;
}

/// How many rows and columns of an upright detector fall on a voxel, about, at the corners of the grid.
struct Extremes {
    float leastStep = INFINITY, mostStep = 0;  ///< rows
    float columnsPerVoxel = 0;                 ///< at most
};
Extremes extremesOf(const ProjectorTask& task);

void projectOnTensorCores(Device& device, const ProjectorCall& call, Progress& progress);
void backprojectOnTensorCores(Device& device, const ProjectorCall& call, Progress& progress);

void projectSheets(Device& device, const ProjectorCall& call, Progress& progress);
void backprojectSheets(Device& device, const ProjectorCall& call, Progress& progress);
/// The same at `fast`. Returns false, having done nothing, if the call doesn't suit it.
bool backprojectSheetsInHalves(Device& device, const ProjectorCall& call, Progress& progress);

/// A texture for each axis, kept from call to call because making one waits for the whole card.
using SliceTextures = std::array<std::optional<LayeredTexture>, 3>;

/// These two return false, having done nothing, if the call doesn't suit them. The next two take any call.
bool projectThroughBricks(Device& device, const ProjectorCall& call, Progress& progress);
bool backprojectThroughBricks(Device& device, const ProjectorCall& call, Progress& progress);
void projectRays(Device& device, SliceTextures& textures, const ProjectorCall& call, Progress& progress);
void backprojectRays(Device& device, const ProjectorCall& call, Progress& progress);
/// Ignores call.stack.
void addSquaredWeights(Device& device, const ProjectorCall& call, Progress& progress);

}  // namespace tomodesk::cuda
