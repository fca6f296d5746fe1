#include "engine/run/outputs/volume_steps.hpp"

#include "engine/io/atomic_file.hpp"
#include "engine/io/writers/output_format.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/outputs/finished_volume.hpp"
#include "engine/run/outputs/slices_picture.hpp"
#include "engine/run/volume/analysis_report.hpp"
#include "engine/volume/export/mesh_file.hpp"
#include "engine/volume/export/tables.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

const Option picture{.name = "picture"}, savedJob{.name = "save-job"};
const Option thickness{.name = "thickness",
                       .help = "It is a volume, in mm, and the results then include the thickness."};
const Option labels{.name = "labels", .help = "It is a volume with n in particle n, -n in pore n, and 0 outside."};
const Option pores{.name = "pores", .help = "It gives each one's volume, center, diameter, area and sphericity."};
const Option particles{.name = "particles", .help = "These are the connected parts of the material."};
const Option sizes{.name = "pore-sizes", .help = "It gives their count and volume by diameter."};
const Option profile{.name = "profile", .help = "It has a line for each slice."};
const Option mesh{.name = "surface", .help = "The name ends in .stl or .ply."};
const Option report{.name = "report", .help = "It shows the job, the findings, slices and the results."};

void writePicture(const fs::path& file, FinishedVolume& volume) {
    writeSlicesPicture(file, volume.volume().values, volume.volume().grid, volume.overwrite);
}

void writeJob(const fs::path& file, FinishedVolume& volume) {
    saveJob(volume.job, file);
}

void writeMap(const fs::path& file, FinishedVolume& volume, const Array& map, const std::string& unit,
              std::optional<ValueWindow> window = {}) {
    volume.progress.beginStage("write");
    writeVolume({.path = file, .overwrite = volume.overwrite, .window = window, .unit = unit}, map,
                volume.volume().grid, volume.progress);
}

void writeThickness(const fs::path& file, FinishedVolume& volume) {
    writeMap(file, volume, volume.thickness().map, "mm");
}

void writeLabels(const fs::path& file, FinishedVolume& volume) {
    const auto& [segmentation, measures] = volume.analysis();
    const Porosity& found = measures.porosity;
    // A format of integers keeps the labels exact only if each step is 1.
    std::optional<ValueWindow> steps;
    if (outputFormatOf(file).onlyType) {
        constexpr Index most = 65535;
        const Index count = std::ssize(found.pores) + std::ssize(found.particles);
        if (count > most)
            throw OptionError(labels, "{} can number {} pores and particles, and there are {}; use .mha", file.string(),
                              most, count);
        const double lowest = -static_cast<double>(found.pores.size());
        steps = {lowest, lowest + most};
    }
    writeMap(file, volume, labelMap(segmentation, found), "label", steps);
}

void writeTable(const fs::path& file, FinishedVolume& volume, const ResultTable& table) {
    volume.progress.beginStage("write");
    writeCsv(file, table, volume.overwrite);
}

template <auto Features>
void writeFeatures(const fs::path& file, FinishedVolume& volume) {
    writeTable(file, volume, featureTable(volume.analysis().measures.porosity.*Features));
}

void writeSizes(const fs::path& file, FinishedVolume& volume) {
    writeTable(file, volume, sizeTable(sizeDistribution(volume.analysis().measures.porosity.pores)));
}

void writeProfile(const fs::path& file, FinishedVolume& volume) {
    const auto& [segmentation, measures] = volume.analysis();
    const int axis = volume.job.get(keys::profileAxis).value_or("z")[0] - 'x';
    writeTable(file, volume, profileTable(porosityAlong(axis, segmentation, measures.porosity, volume.progress)));
}

void writeMesh(const fs::path& file, FinishedVolume& volume) {
    const Segmentation& segmentation = volume.analysis().segmentation;
    volume.progress.beginStage("surface");
    writeSurface(file, segmentation, volume.job.get(keys::simplify).value_or(0), volume.overwrite, volume.memory,
                 volume.progress);
}

void writePdf(const fs::path& file, FinishedVolume& volume) {
    const Analysis& analysis = volume.analysis();
    std::vector<std::string> findings = volume.findings;
    std::ranges::copy(volume.progress.warnings(), std::back_inserter(findings));
    for (std::string& sentence : findings)
        sentence = worded(sentence, [](std::string_view name) { return fmt::format("option {}", name); });
    const fs::path& scan = volume.job.scan();
    volume.progress.beginStage("write");
    writeReport(file, (scan.empty() ? file.stem() : scan.filename()).string(), volume.job, findings, analysis,
                volume.overwrite, volume.progress);
}

void checkStep(const VolumeStep& step, const fs::path& file, Shape size, bool overwrite) {
    if (step.kind == VolumeStep::Kind::map)
        return blaming(step.output, [&] { checkVolumeOutput(file, size, overwrite); });
    if (step.kind != VolumeStep::Kind::surface) return checkSmallOutput(step.output, file, step.extension, overwrite);
    if (!isSurfaceName(file)) throw OptionError(step.output, "the name {} must end in .stl or .ply", file.string());
    checkOutputFile(file, 0, overwrite);
}

}  // namespace

std::span<const VolumeStep> volumeSteps() {
    using enum VolumeStep::Kind;
    static const VolumeStep all[] = {
        {picture, ".png", "picture", "the three middle slices", record, writePicture},
        {savedJob, ".json", "job", "the job", record, writeJob},
        {pores, ".csv", "pore_table", "the table of pores", document, writeFeatures<&Porosity::pores>},
        {particles, ".csv", "particle_table", "the table of particles", document, writeFeatures<&Porosity::particles>},
        {sizes, ".csv", "size_table", "the distribution of pore sizes", document, writeSizes},
        {profile, ".csv", "profile_table", "the porosity along an axis", document, writeProfile},
        {labels, ".mha", "label_map", "the map of pores and particles", map, writeLabels},
        {mesh, ".stl", "surface", "the closed surface", surface, writeMesh},
        {thickness, ".mha", "thickness_map", "the map of wall thickness", map, writeThickness},
        {report, ".pdf", "report", "the report", document, writePdf},
    };
    return all;
}

void checkSteps(const Job& job, Shape size, bool overwrite) {
    checkShaping(job);
    volumeLimit(job);
    for (const VolumeStep& step : volumeSteps())
        if (job.outputs.contains(step.output)) checkStep(step, job.outputs.at(step.output), size, overwrite);
}

void takeSteps(FinishedVolume& volume) {
    for (const VolumeStep& step : volumeSteps())
        if (volume.job.outputs.contains(step.output)) step.write(volume.job.outputs.at(step.output), volume);
}

void checkOutputsSpare(const Job& job, std::span<const fs::path> inputs) {
    const ProtectedFiles files(inputs);
    for (const auto& [output, file] : job.outputs) {
        blaming(output, [&] { files.checkSpared(file); });
        std::error_code absent;
        for (const auto& [other, otherFile] : job.outputs)
            if (other != output &&
                (normalPath(file) == normalPath(otherFile) || normalPath(file) == companionOf(normalPath(otherFile)) ||
                 fs::equivalent(file, otherFile, absent)))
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
