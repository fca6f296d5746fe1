#include "engine/run/outputs/volume_steps.hpp"

#include "engine/io/atomic_file.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/outputs/slices_picture.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

const Option picture{.name = "picture"}, savedJob{.name = "save-job"};

void writePicture(const fs::path& file, const Job& job, bool overwrite, Progress& progress) {
    const Volume volume = openVolume(job.outputs.at(keys::output), progress);
    writeSlicesPicture(file, volume.values, volume.grid, overwrite);
}

void writeJob(const fs::path& file, const Job& job, bool /*overwrite*/, Progress& /*progress*/) {
    saveJob(job, file);
}

}  // namespace

std::span<const VolumeStep> volumeSteps() {
    static const VolumeStep all[] = {
        {picture, ".png", "picture", "the three middle slices", writePicture},
        {savedJob, ".json", "job", "the job", writeJob},
    };
    return all;
}

void checkOutputsSpare(const Job& job, std::span<const fs::path> inputs) {
    const ProtectedFiles files(inputs);
    for (const auto& [output, file] : job.outputs) {
        blaming(output, [&] { files.checkSpared(file); });
        std::error_code absent;
        for (const auto& [other, otherFile] : job.outputs)
            if (other != output &&
                (normalPath(file) == normalPath(otherFile) || fs::equivalent(file, otherFile, absent)))
                throw InputError("{} and {} both name {}", output, other, file.string());
    }
}

void checkSmallOutput(const Option& output, const fs::path& file, std::string_view extension, bool overwrite) {
    if (!hasExtension(file, extension))
        throw OptionError(output, "the name {} must end in {}", file.string(), extension);
    checkOutputFile(file, 0, overwrite);
}

void checkVolumeOutput(const Job& job, const ResolvedJob& resolved, bool overwrite, Shape size,
                       const Option& sizeOption) {
    const VolumeOutput wanted = volumeOutput(job, resolved, job.outputs.at(keys::output), overwrite);
    checkVolumeOutput(wanted, {1, 1, 1});
    blaming(sizeOption, [&] { checkVolumeOutput(wanted, size); });
}

}  // namespace tomodesk
