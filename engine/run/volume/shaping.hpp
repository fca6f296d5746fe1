// A job's steps that change a volume: those of Step::shape.
#pragma once

#include "engine/io/volume.hpp"
#include "engine/job/job.hpp"
#include "engine/volume/keys.hpp"
#include "engine/volume/memory.hpp"

namespace tomodesk {

struct ShapedVolume {
    Array values;
    Grid grid;
    /// Such as "1/mm", "HU" or "g/cm3"; empty if it is not known.
    std::string unit;
    /// As Volume::original.
    std::optional<Grid> original;
};

/// By the job's memory limit and scratch folder. The default for that is the folder of the job's first output.
VolumeMemory volumeMemory(const Job& job);

/// As openVolume, with a warning if neither the file nor the job gives a voxel size.
Volume openSourceVolume(const std::filesystem::path& path, const Job& job, Progress& progress);

/// Whether the job has any such step.
bool shapesVolume(const Job& job);

/// Throws the OptionErrors of shapeVolume that need no volume. Call it before long work.
void checkShaping(const Job& job);
/// Throws for an option of a step that the job doesn't take.
void checkShapingApplies(const Job& job, Command command);

/// Scales, turns, crops, resamples, denoises and calibrates, in that order. With nothing to do it returns `volume`.
/// Only Command::convert takes the job's size, voxel size and volume center for the grid after the turn.
ShapedVolume shapeVolume(ShapedVolume volume, const Job& job, const VolumeMemory& memory, Progress& progress,
                         Command command = Command::reconstruct);

/// On the smallest grid along x, y and z that holds it.
ShapedVolume uprightVolume(ShapedVolume volume, const VolumeMemory& memory, Progress& progress);

/// The turn, in degrees, that keys::principalAxes stands for.
Vec3 findPrincipalTurn(const ShapedVolume& volume, const Job& job, const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
