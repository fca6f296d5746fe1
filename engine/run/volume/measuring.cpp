#include "engine/run/volume/measuring.hpp"

#include "engine/run/outputs/volume_steps.hpp"

namespace tomodesk {

Measures measureVolume(const Job& job, bool overwrite, Progress& progress, const ShapedVolume& held,
                       const std::function<void(FinishedVolume&)>& also) {
    checkShapingApplies(job, Command::measure);
    Volume source{.values = held.values, .grid = held.grid, .unit = held.unit};
    if (!held.values) {
        source = openSourceVolume(job.scan(), job, progress);
        source.files.push_back(job.scan());
    }
    checkOutputsSpare(job, source.files);
    checkSteps(job, source.grid.size, overwrite);
    const InputStamps inputs(source.files);
    FinishedVolume volume(
        job,
        [&] {
            const auto [values, grid, unit, original] =
                shapeVolume({source.values, source.grid, source.unit}, job, volume.memory, progress, Command::measure);
            inputs.checkUnchanged();
            return Volume{values, grid, true, source.files, unit, original};
        },
        overwrite, progress);
    volume.analysis();
    if (also) also(volume);
    takeSteps(volume);
    return *volume.measures();
}

}  // namespace tomodesk
