// The PDF. analysis_summary.cpp has the rest of the header.
#include "engine/run/volume/analysis_report.hpp"

#include "engine/io/atomic_file.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/outputs/middle_slices.hpp"
#include "engine/volume/export/pdf_chart.hpp"
#include "engine/volume/export/pdf_document.hpp"

namespace tomodesk {
namespace {

constexpr double gap = 12;

/// The gray of a value from 0 to 1, tinted in a pore.
PdfColor colorOf(double level, bool inPore) {
    const double gray = 255 * std::clamp(level, 0.0, 1.0);
    const auto channel = [&](double tint) { return static_cast<PdfColor>(inPore ? 0.3 * gray + 0.7 * tint : gray); };
    return channel(255) << 16 | channel(110) << 8 | channel(20);
}

void addSlices(PdfDocument& document, const Analysis& analysis, Progress& progress) {
    constexpr Index leastPixels = 400, mostPixels = 800;
    constexpr double tallest = 260, captionHeight = 26;
    const Segmentation& pieces = analysis.segmentation;
    const Grid& grid = pieces.grid;
    const auto slicesOf = [&](const Array& values, double from) {
        const Progress::Part part(progress, from, from + 0.4);
        return middlePanels(values, grid, leastPixels, mostPixels, progress);
    };
    const auto [pixel, panels] = slicesOf(pieces.values, 0);
    const MiddleSlices labels = slicesOf(labelMap(pieces, analysis.measures.porosity), 0.4);
    auto [black, white] = greyWindow(panels);
    // Else a bit of metal would leave the main material dark.
    if (const auto& levels = analysis.measures.levels)
        white = std::min<float>(white, 2 * levels->material - levels->air);
    const double contrast = white > black ? 1 / (double{white} - black) : 0;

    // Each gets a third of the width, so that its caption fits however thin it is.
    const double column = (PdfDocument::textWidth - 2 * gap) / 3;
    const Index rows = std::max(panels[0].height, panels[1].height);
    const double scale = std::min(column / std::max(panels[0].width, panels[2].width), tallest / rows);
    document.heading("Middle slices", rows * scale + captionHeight + gap);
    const PdfBox box = document.take(rows * scale + captionHeight);
    PdfCanvas& canvas = document.canvas();
    const Vec3 middle =
        grid.position((Vector3<Index>{grid.size.columns, grid.size.rows, grid.size.planes} / 2).as<double>());
    for (int view = 0; view < 3; ++view) {
        const SlicePanel& panel = panels[view];
        std::vector<PdfColor> pixels(panel.values.size());
        for (std::size_t k = 0; k < pixels.size(); ++k)
            pixels[k] = colorOf((panel.values[k] - black) * contrast, labels.panels[view].values[k] < 0);
        const double left = box.left + view * (column + gap);
        canvas.image({left, box.top + (rows - panel.height) * scale, panel.width * scale, panel.height * scale}, pixels,
                     static_cast<int>(panel.width));
        const std::string caption = grid.axes != Grid().axes
                                        ? fmt::format("Across index {}", "kji"[view])
                                        : fmt::format("{} at {} = {:.4g} mm", std::array{"xy", "xz", "yz"}[view],
                                                      "zyx"[view], middle[2 - view]);
        canvas.text(caption, {left, box.top + rows * scale + 3}, column, {.size = 7.5, .color = pdfColors::muted});
    }
    const double length = roundStep(0.5 * column / scale * pixel), drawn = length / pixel * scale;
    const double level = box.top + box.height - 5;
    canvas.line({{box.left, level}, {box.left + drawn, level}}, pdfColors::ink, 2);
    canvas.text(fmt::format("{:.3g} mm", length), {box.left + drawn + 5, level - 4.5}, column, {.size = 7.5});
    const std::string& unit = analysis.measures.unit;
    canvas.text(fmt::format("Black is {:.4g} and white is {:.4g}{}{}. Closed pores are orange.", black, white,
                            unit.empty() ? "" : " ", unit),
                {box.left + column + gap, level - 4.5}, 2 * column + gap, {.size = 7.5, .color = pdfColors::muted});
}

PdfChart sizeChart(const std::vector<Feature>& features, const char* kind) {
    PdfChart chart{fmt::format("Number of {} by size", kind), "Equivalent diameter (mm)"};
    for (const SizeClass& each : sizeDistribution(features)) {
        chart.points.push_back({(each.low + each.high) / 2, static_cast<double>(each.count)});
        chart.barWidth = each.high - each.low;
    }
    return chart;
}

PdfChart profileChart(const Analysis& analysis, const Job& job, Progress& progress) {
    const std::string axis = job.get(keys::profileAxis).value_or("z");
    PdfChart chart{"Porosity by slice (%)", axis + " (mm)"};
    const Progress::Part part(progress, 0.8, 1);
    for (const SlicePorosity& slice :
         porosityAlong(axis[0] - 'x', analysis.segmentation, analysis.measures.porosity, progress))
        chart.points.push_back({slice.position, 100 * slice.porosity()});
    std::ranges::sort(chart.points, {}, &PdfPoint::x);
    return chart;
}

PdfChart thicknessChart(const Thickness& thickness) {
    PdfChart chart{"Material that is thinner (%)", "Local thickness (mm)", {{0, 0}}};
    for (double percent = 0; const double each : thickness.percentiles) chart.points.push_back({each, percent++});
    return chart;
}

void addCharts(PdfDocument& document, const Analysis& analysis, const Job& job, Progress& progress) {
    constexpr double height = 150, between = 2 * gap, width = (PdfDocument::textWidth - between) / 2;
    const Measures& measures = analysis.measures;
    std::vector<PdfChart> charts;
    if (!measures.porosity.pores.empty())
        charts = {sizeChart(measures.porosity.pores, "pores"), profileChart(analysis, job, progress)};
    if (measures.porosity.particles.size() > 1) charts.push_back(sizeChart(measures.porosity.particles, "particles"));
    if (measures.thickness && measures.thickness->most > 0) charts.push_back(thicknessChart(*measures.thickness));
    if (!charts.empty()) document.heading("Distributions", height);
    double top = 0;
    for (std::size_t k = 0; k < charts.size(); ++k) {
        if (k % 2 == 0) top = document.take(height).top;
        const double left = PdfDocument::margin + (k % 2 == 0 ? 0 : width + between);
        drawChart(document.canvas(), {left, top, width, height - gap / 2}, charts[k]);
    }
}

void addLargest(PdfDocument& document, const std::vector<Feature>& features, const char* kind) {
    constexpr std::size_t mostShown = 15;
    std::vector<PdfDocument::Row> rows;
    const auto shown = [](double value) { return fmt::format("{:.5g}", value); };
    for (const Feature& each : std::span(features).first(std::min(features.size(), mostShown)))
        rows.push_back({std::to_string(rows.size() + 1) + (each.cut ? " (cut)" : ""), shown(each.volume),
                        shown(each.diameter), fmt::format("{:.2f}", each.sphericity), shown(each.center.x),
                        shown(each.center.y), shown(each.center.z)});
    document.heading(rows.size() < features.size() ? fmt::format("The {} largest {}", rows.size(), kind)
                                                   : fmt::format("All {}", kind),
                     13.0 * (rows.size() + 1));
    document.table({"Number", "Volume (mm³)", "Diameter (mm)", "Sphericity", "x (mm)", "y (mm)", "z (mm)"}, rows);
}

std::string labelOf(std::string_view name) {
    const Option* known = findOption(name);
    return fmt::format("“{}”", known != nullptr ? known->label : name);
}

void addJob(PdfDocument& document, const Job& job, const Grid& grid) {
    std::vector<std::pair<std::string, std::string>> entries;
    for (const ScanInput& input : job.inputs)
        if (!input.file.empty()) entries.emplace_back("Input", input.file.string());
    entries.emplace_back("Grid", fmt::format("{} voxels of {:.6g} x {:.6g} x {:.6g} mm", shapeText(grid.size),
                                             grid.voxel.x, grid.voxel.y, grid.voxel.z));
    for (const Option& each : optionTable()) {
        const Value* value = job.find(each);
        if (value == nullptr) continue;
        const bool isNumber = std::holds_alternative<double>(*value) || std::holds_alternative<Numbers>(*value);
        entries.emplace_back(each.label, isSource(value) ? sourceName(*value)
                                         : isNumber      ? fmt::format("{} {}", job.text(each), each.unit)
                                                         : job.text(each));
    }
    document.heading("Job");
    document.list(entries);
}

}  // namespace

void writeReport(const std::filesystem::path& file, const std::string& name, const Job& job,
                 const std::vector<std::string>& findings, const Analysis& analysis, bool overwrite,
                 Progress& progress) {
    const std::string program = fmt::format("tomodesk {}", version());
    const Porosity& found = analysis.measures.porosity;
    PdfDocument document = [&] {
        try {
            return PdfDocument(name, program);
        } catch (const InputError& error) {
            throw InputError("can't write {}: {}", file.string(), error.what());
        }
    }();
    document.paragraph("CT analysis by " + program, pdfColors::muted);
    document.heading("Results");
    document.list(describeMeasures(analysis.measures));
    document.heading("Findings");
    for (const std::string& finding : findings) document.paragraph("• " + worded(finding, labelOf));
    if (findings.empty()) document.paragraph("There were no warnings.", pdfColors::muted);
    addSlices(document, analysis, progress);
    addCharts(document, analysis, job, progress);
    if (!found.pores.empty()) addLargest(document, found.pores, "pores");
    if (found.particles.size() > 1) addLargest(document, found.particles, "particles");
    addJob(document, job, analysis.segmentation.grid);
    writeFile(file, document.finish(), overwrite);
}

}  // namespace tomodesk
