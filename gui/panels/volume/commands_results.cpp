// The commands that write what was measured.

#include "engine/run/volume/analysis_report.hpp"
#include "engine/volume/export/mesh_file.hpp"
#include "engine/volume/export/tables.hpp"
#include "gui/model/volume/findings.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/dialogs.hpp"
#include "gui/views/pane_frame.hpp"

namespace tomodesk::gui {
namespace {

using Path = std::filesystem::path;
using Write = std::function<void(const Path&, const VolumeFindings&, Progress&)>;

void writeMeasurements(const Path& path, const QList<Measurement>& all) {
    const auto row = [&](Index index) {
        const Measurement& each = all[index];
        const Vec3 middle = each.positionOf(each.middle());
        const RegionStatistics box = each.statistics.value_or(RegionStatistics{0, NAN, NAN, NAN, NAN});
        return std::vector<ResultTable::Cell>{
            each.name.toStdString(),
            kindName(each.kind).toLower().toStdString(),
            each.value().value_or(NAN),
            each.kind == Measurement::Kind::angle ? "degrees" : Result::engineUnit(each.unit()),
            box.deviation,
            box.least,
            box.most,
            paneName(each.pane).toStdString(),
            middle.x,
            middle.y,
            middle.z};
    };
    writeCsv(path,
             {{"name", "kind", "value", "unit", "deviation", "minimum", "maximum", "plane", "x_mm", "y_mm", "z_mm"},
              all.size(),
              row},
             true);
}

/// The job that gives this volume and its findings.
Job jobOf(const Result& result, const Job& document) {
    Job job = result.scan ? result.scan->settled : Job(result.source);
    for (const Job& steps : {result.shaping, optionsOf(document, Step::segment)})
        for (const auto& [option, value] : steps.values()) job.set(option, value);
    return job;
}

}  // namespace

void Commands::addResultCommands() {
    const auto measurable = [this] { return showsEndedRun(); };
    const auto asking = [this](const QString& title, const QStringList& filters, const char* ending,
                               const Write& write) {
        askForPath(window_, Ask::newFile, title, filters, suggestion(ending),
                   [this, write, source = workbench_.analysis().source()](const Path& path) {
                       workbench_.files().exportFile(
                           path, [=](Progress& progress) { write(path, *source(progress), progress); });
                   });
    };
    const QStringList csv{"CSV (*.csv)"};
    exportSurface = add(
        "Export s&urface…", "surface", {}, "Write the closed surface of the material, in mm",
        [this, asking] {
            asking(
                "Export the surface", {"STL (*.stl)", "PLY (*.ply)"}, "-surface",
                [job = workbench_.document().job()](const Path& path, const VolumeFindings& found, Progress& progress) {
                    if (!isSurfaceName(path))
                        throw InputError("{}: a surface's name ends in .stl or .ply", path.string());
                    writeSurface(path, found.analysis.segmentation, job.get(keys::simplify).value_or(0), true,
                                 volumeMemory(job), progress);
                });
        },
        measurable);
    exportTable = add(
        "Export ta&ble…", "file", {}, "Write the table of the pores, or of the particles if those are in color",
        [=, this] {
            const bool particles = workbench_.panes().view().overlay == Overlay::particles;
            asking("Export the table", csv, particles ? "-particles" : "-pores",
                   [particles](const Path& path, const VolumeFindings& found, Progress&) {
                       const Porosity& all = found.analysis.measures.porosity;
                       writeCsv(path, featureTable(particles ? all.particles : all.pores), true);
                   });
        },
        measurable);
    exportChart = add(
        "Export c&hart…", "box", {},
        "Write the size distribution or the porosity by slice, as the Analyze step charts it",
        [=, this] {
            const ViewSettings& view = workbench_.panes().view();
            asking("Export the chart's table", csv, view.chartsProfile ? "-profile" : "-sizes",
                   [profile = view.chartsProfile, particles = view.overlay == Overlay::particles](
                       const Path& path, const VolumeFindings& found, Progress&) {
                       const Porosity& all = found.analysis.measures.porosity;
                       const std::vector<SizeClass> classes = sizeDistribution(particles ? all.particles : all.pores);
                       writeCsv(path, profile ? profileTable(found.profile) : sizeTable(classes), true);
                   });
        },
        measurable);
    exportReport = add(
        "Export re&port…", "file", {}, "Write a PDF with the job, the findings, slices and results",
        [this, asking] {
            const ResultPointer result = workbench_.panes().shownResult();
            asking(
                "Export a report", {"PDF (*.pdf)"}, "-report",
                [result, job = jobOf(*result, workbench_.document().job())](
                    const Path& path, const VolumeFindings& found, Progress& progress) {
                    std::vector<std::string> sentences;
                    for (const std::vector<std::string>& some :
                         {result->scan ? result->scan->resolved.warnings : std::vector<std::string>(), found.warnings})
                        for (const std::string& warning : some) sentences.push_back(qt(warning).toStdString());
                    writeReport(path, result->name.toStdString(), job, sentences, found.analysis, true, progress);
                });
        },
        measurable);
    exportMeasurements = add(
        "Export &measurements…", "line", {}, "Write the lines, angles, circles and boxes of this volume",
        [=, this] {
            askForPath(window_, Ask::newFile, "Export the measurements", csv, suggestion("-measurements"),
                       [this, all = workbench_.measurements().shown()](const Path& path) {
                           workbench_.files().exportFile(path, [=](Progress&) { writeMeasurements(path, all); });
                       });
        },
        [this] { return !workbench_.measurements().shown().isEmpty(); });
}

}  // namespace tomodesk::gui
