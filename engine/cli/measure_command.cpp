#include "engine/cli/commands.hpp"
#include "engine/run/volume/measuring.hpp"

namespace tomodesk {
namespace {

void measure(const Call& call) {
    call.report.setMeasures(measureVolume(call.job(), call.overwrite(), call.progress));
    call.report.setSteps(call.job());
    call.report.setDevice("cpu", call.progress);
}

}  // namespace

std::vector<Flag> withMeasuringFlags(std::vector<Flag> flags, bool patterns) {
    for (const VolumeStep& step : volumeSteps()) {
        if (!step.measures()) continue;
        const std::string name = step.kind == VolumeStep::Kind::map ? "MAP" : fmt::format("FILE{}", step.extension);
        flags.push_back({std::string(step.output->name), patterns ? "PATTERN" : name,
                         fmt::format("Also writes {}. {}", step.what, step.output->help)});
    }
    return flags;
}

Subcommand measureCommand() {
    return {{.summary = "Measures a volume's material, pores, particles and walls.",
             .command = Command::measure,
             .inputName = "VOLUME",
             .inputHelp = "A volume from any program: a file, or a folder of TIFF or DICOM slices.",
             .flags = withMeasuringFlags({overwriteFlag()}),
             .examples = R"(  tomodesk measure volume.mha --pores pores.csv --report report.pdf
  tomodesk measure volume.mha --threshold 0.03 --keep largest --thickness walls.mha --surface part.stl
  tomodesk measure slices/ --length-scale 0.012 --limit-cylinder 0,0,4,-3,3 --json
)"},
            measure};
}

}  // namespace tomodesk
