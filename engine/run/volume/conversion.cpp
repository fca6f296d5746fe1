#include "engine/run/volume/conversion.hpp"

#include "engine/core/read_only_storage.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/formats/images/image_stack.hpp"
#include "engine/io/writers/output_format.hpp"
#include "engine/job/input/input_stamps.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/volume/export/mesh_file.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

void checkOptionsApply(const Job& job, const fs::path& file) {
    const bool surface = isSurfaceName(file);
    for (const auto& [option, value] : job.values()) {
        const bool findsAxes = option == keys::threshold && job.get(keys::principalAxes) == "on";
        if (option->step == Step::segment && !surface && !findsAxes)
            throw OptionError(option, "it applies to a surface, and {} is no .stl or .ply file", file.string());
        if (option->step == Step::output && surface)
            throw OptionError(option, "it applies to a volume, and {} is a surface", file.string());
    }
    checkShapingApplies(job, Command::convert);
    checkShaping(job);
}

VolumeOutput outputOf(const Job& job, bool overwrite) {
    ResolvedJob typed;
    for (const auto& [option, value] : job.values())
        if (option->step == Step::output) typed.settings.emplace(option, Setting{value, Origin::typed});
    VolumeOutput output = volumeOutput(Job(), typed, job.outputs.at(keys::output), overwrite);
    // No job file repeats a conversion.
    output.job.clear();
    return output;
}

/// Values that are still in their files are read while the output is written, so the last read checks those.
Array watched(const Array& values, const InputStamps& inputs) {
    if (values.inHostMemory()) return values;
    return derivedArray(values, values.shape(), [values, &inputs](Index plane, Range rows, float* to) {
        readRows(values, plane, rows, to);
        if (plane + 1 == values.shape().planes && rows.end == values.shape().rows) inputs.checkUnchanged();
    });
}

Conversion writeShaped(ShapedVolume volume, VolumeOutput output, const InputStamps& inputs, const VolumeMemory& memory,
                       Progress& progress) {
    const OutputFormat& format = outputFormatOf(output.path);
    if (!format.turns && volume.grid.axes != Grid().axes) volume = uprightVolume(volume, memory, progress);
    // The search for a window reads them once more, in bands.
    if (!output.window && (format.onlyType || output.type != OutputType::float32)) {
        progress.beginStage("read");
        volume.values = memory.readable(volume.values, progress);
    }
    inputs.checkUnchanged();
    output.unit = volume.unit;
    progress.beginStage("write");
    return {volume.grid, volume.unit, writeVolume(output, watched(volume.values, inputs), volume.grid, progress)};
}

}  // namespace

Conversion convertVolume(const Job& job, bool overwrite, Progress& progress, const ShapedVolume& held) {
    const fs::path& file = job.outputs.at(keys::output);
    checkOptionsApply(job, file);
    Volume source{.values = held.values, .grid = held.grid, .unit = held.unit};
    if (!held.values) {
        source = openSourceVolume(job.scan(), job, progress);
        source.files.push_back(job.scan());
    }
    checkOutputsSpare(job, source.files);
    if (isSurfaceName(file))
        checkOutputFile(file, 0, overwrite);
    else
        checkVolumeOutput(outputOf(job, overwrite), Shape{1, 1, 1});

    const InputStamps inputs(source.files);
    const VolumeMemory memory = volumeMemory(job);
    ShapedVolume shaped =
        shapeVolume({source.values, source.grid, source.unit}, job, memory, progress, Command::convert);
    if (!isSurfaceName(file)) return writeShaped(std::move(shaped), outputOf(job, overwrite), inputs, memory, progress);
    shaped.values = watched(shaped.values, inputs);
    const Analysis found = segmentVolume(shaped, job, memory, progress);
    inputs.checkUnchanged();
    progress.beginStage("surface");
    const Index triangles =
        writeSurface(file, found.segmentation, job.get(keys::simplify).value_or(0), overwrite, memory, progress);
    return {shaped.grid, shaped.unit, {}, triangles, found.measures.threshold};
}

}  // namespace tomodesk
