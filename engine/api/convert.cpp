#include "tomodesk/convert.hpp"

#include "engine/api/arrays.hpp"
#include "engine/api/jobs.hpp"
#include "engine/run/volume/conversion.hpp"

namespace tomodesk::api {
namespace {

Grid convertTo(const std::filesystem::path& output, Job job, const ShapedVolume& held, const Options& options,
               bool overwrite, Progress& progress) {
    progress.beginStage("open");
    layOver(job, Taker::conversion, options, progress);
    job.outputs[keys::output] = output;
    return publicGrid(convertVolume(job, overwrite, progress, held).grid);
}

}  // namespace

Grid convert(const std::filesystem::path& volume, const std::filesystem::path& output, const Options& options,
             bool overwrite, const Monitor& monitor) {
    if (volume.empty()) throw std::invalid_argument("the volume's path is empty");
    Grid made;
    run(monitor, [&](Progress& progress) { made = convertTo(output, Job(volume), {}, options, overwrite, progress); });
    return made;
}

Grid convert(ConstArray volume, const Grid& grid, const std::filesystem::path& output, const Options& options,
             bool overwrite, const Monitor& monitor) {
    Grid made;
    run(monitor, [&](Progress& progress) {
        const tomodesk::Grid placed = gridOf(volume, grid);
        made = convertTo(output, Job(), {onHost(volume, "the volume"), placed, "1/mm"}, options, overwrite, progress);
    });
    return made;
}

}  // namespace tomodesk::api
