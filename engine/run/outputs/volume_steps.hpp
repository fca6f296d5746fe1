// What a job makes from its finished volume.
#pragma once

#include "engine/io/volume.hpp"
#include "engine/job/volume_output.hpp"

namespace tomodesk {

struct VolumeStep {
    /// The step runs if the job has this output, whose name must end in `extension`.
    OptionId output;
    std::string_view extension;
    /// Its key in a JSON report, and what it is in words.
    std::string_view key, what;
    void (*write)(const std::filesystem::path& file, const Job& job, bool overwrite, Progress& progress);
};

/// In the order in which they run.
std::span<const VolumeStep> volumeSteps();

/// Throws InputError if two outputs have one name, or if one would replace some of `inputs`.
void checkOutputsSpare(const Job& job, std::span<const std::filesystem::path> inputs);
/// Throws InputError unless a file with that extension can be written there.
void checkSmallOutput(const Option& output, const std::filesystem::path& file, std::string_view extension,
                      bool overwrite);
/// Checks the volume's output before the long work. `sizeOption` is blamed if the size is at fault.
void checkVolumeOutput(const Job& job, const ResolvedJob& resolved, bool overwrite, Shape size,
                       const Option& sizeOption);

}  // namespace tomodesk
