#include "engine/cli/commands.hpp"
#include "engine/run/volume/conversion.hpp"

namespace tomodesk {
namespace {

void convert(const Call& call) {
    const Conversion made = convertVolume(call.job(), call.overwrite(), call.progress);
    Report& report = call.report;
    if (!made.unit.empty()) report.set("unit", made.unit);
    if (made.triangles) {
        report.set("triangles", static_cast<double>(*made.triangles));
        report.set("threshold", made.threshold);
        report.setFile("output", call.output(),
                       fmt::format("a closed surface of {} triangles in mm, at a threshold of {:.6g}", *made.triangles,
                                   made.threshold));
    } else {
        report.setVolume(call.output(), made.grid, made.window);
    }
    report.setDevice("cpu", call.progress);
}

}  // namespace

Subcommand convertCommand() {
    Flag output = volumeOutputFlag("FILE");
    output.help += " A name that ends in .stl or .ply gets the surface.";
    return {{.summary = "Writes a volume in another format, grid or orientation, or as a surface.",
             .command = Command::convert,
             .inputName = "VOLUME",
             .inputHelp = "A volume from any program: a file, or a folder of TIFF or DICOM slices.",
             .flags = {output, overwriteFlag()},
             .examples = R"(  tomodesk convert volume.mha --output series.dcm
  tomodesk convert volume.mha --turn 0,0,30 --crop -5,5,-5,5,0,8 --denoise median --output part.nii.gz
  tomodesk convert slices/ --length-scale 0.012 --keep largest --simplify 0.005 --output part.stl
)"},
            convert};
}

}  // namespace tomodesk
