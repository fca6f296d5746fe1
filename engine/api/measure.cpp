#include "tomodesk/measure.hpp"

#include <algorithm>

#include "engine/api/arrays.hpp"
#include "engine/api/jobs.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/in_order.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/volume/measuring.hpp"

namespace tomodesk::api {
namespace {

OptionId outputNamed(const std::string& name) {
    std::vector<std::string_view> names;
    for (const VolumeStep& step : volumeSteps())
        if (step.measures() && names.emplace_back(step.output->name) == name) return step.output;
    throw InputError("an output is {}, not '{}'.{}", alternatives(names), name, suggestion(name, names));
}

std::vector<Feature> publicFeatures(const std::vector<tomodesk::Feature>& features) {
    std::vector<Feature> all;
    all.reserve(features.size());
    for (const tomodesk::Feature& each : features)
        all.push_back({each.volume,
                       {each.center.x, each.center.y, each.center.z},
                       each.diameter,
                       each.area,
                       each.sphericity,
                       each.cut});
    return all;
}

std::vector<float> valuesOf(const tomodesk::Array& map, Progress& progress) {
    checkFitsInMemory(static_cast<double>(map.shape().bytes()), "the map");
    std::vector<float> values(map.shape().count());
    copyInOrder(map, tomodesk::Array::borrow(values.data(), map.shape()), progress);
    return values;
}

Measures measureWith(Job job, const ShapedVolume& held, const Options& options, const MeasureOutputs& outputs,
                     Progress& progress) {
    progress.beginStage("open");
    layOver(job, Taker::measurement, options, progress);
    for (const auto& [name, file] : outputs.files) job.outputs[outputNamed(name)] = file;
    Measures result;
    const auto found = measureVolume(job, outputs.overwrite, progress, held, [&](FinishedVolume& volume) {
        const auto& [segmentation, measures] = volume.analysis();
        result.grid = publicGrid(segmentation.grid);
        if (outputs.thicknessMap) result.thicknessMap = valuesOf(volume.thickness().map, progress);
        if (outputs.labelMap) result.labelMap = valuesOf(labelMap(segmentation, measures.porosity), progress);
    });
    const Porosity& porosity = found.porosity;
    result.threshold = found.threshold;
    result.smoothing = found.smoothing;
    result.materialVolume = porosity.materialVolume;
    result.poreVolume = porosity.poreVolume;
    result.selectedVolume = porosity.selectedVolume;
    result.porosity = porosity.porosity();
    result.surfaceArea = porosity.surfaceArea;
    result.cutArea = porosity.cutArea;
    result.pores = publicFeatures(porosity.pores);
    result.particles = publicFeatures(porosity.particles);
    if (const auto& walls = found.thickness)
        result.thickness = {walls->median, walls->mean, walls->deviation, walls->least, walls->most};
    return result;
}

}  // namespace

Measures measure(const std::filesystem::path& volume, const Options& options, const MeasureOutputs& outputs,
                 const Monitor& monitor) {
    if (volume.empty()) throw std::invalid_argument("the volume's path is empty");
    Measures found;
    run(monitor, [&](Progress& progress) { found = measureWith(Job(volume), {}, options, outputs, progress); });
    return found;
}

Measures measure(ConstArray volume, const Grid& grid, const Options& options, const MeasureOutputs& outputs,
                 const Monitor& monitor) {
    Measures found;
    run(monitor, [&](Progress& progress) {
        const tomodesk::Grid placed = gridOf(volume, grid);
        found = measureWith(Job(), {onHost(volume, "the volume"), placed, "1/mm"}, options, outputs, progress);
    });
    return found;
}

}  // namespace tomodesk::api
