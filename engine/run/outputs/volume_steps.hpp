// What a job makes from its finished volume.
#pragma once

#include "engine/io/volume.hpp"
#include "engine/job/volume_output.hpp"

namespace tomodesk {

class FinishedVolume;

struct VolumeStep {
    /// All but a `record` measure the volume. A `map` takes any format of volumes, and a `surface` any of surfaces.
    enum class Kind { record, document, map, surface };

    /// The step runs if the job has this output, whose name usually ends in `extension`.
    OptionId output;
    std::string_view extension;
    /// Its key in a JSON report, and what it is in words.
    std::string_view key, what;
    Kind kind;
    void (*write)(const std::filesystem::path& file, FinishedVolume& volume);

    bool measures() const { return kind != Kind::record; }
};

/// In the order in which they run.
std::span<const VolumeStep> volumeSteps();
/// Throws InputError for what would fail after the long work: an output of a step, or an option of those steps.
void checkSteps(const Job& job, Shape size, bool overwrite);
/// Those that the volume's job asks for.
void takeSteps(FinishedVolume& volume);

/// Throws InputError if two outputs have one name, or if one would replace some of `inputs`.
void checkOutputsSpare(const Job& job, std::span<const std::filesystem::path> inputs);
/// Throws InputError unless a file with that extension can be written there.
void checkSmallOutput(const Option& output, const std::filesystem::path& file, std::string_view extension,
                      bool overwrite);
/// Checks the volume's output before the long work. `sizeOption` is blamed if the size is at fault.
void checkVolumeOutput(const Job& job, const ResolvedJob& resolved, bool overwrite, Shape size,
                       const Option& sizeOption);

}  // namespace tomodesk
