#include "engine/volume/export/pdf_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace tomodesk {
namespace {

/// Calls mark(value, label) at about five round values.
template <class Mark>
void forEachTick(double low, double high, double leastStep, Mark mark) {
    const double step = std::max(roundStep((high - low) / 3), leastStep);
    for (auto tick = std::lround(std::ceil(low / step - 1e-9)); tick * step <= high + 1e-9 * step; ++tick)
        mark(tick * step, fmt::format("{:.6g}", tick * step));
}

}  // namespace

double roundStep(double most) {
    const double power = std::pow(10, std::floor(std::log10(most)));
    return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

void drawChart(PdfCanvas& canvas, PdfBox box, const PdfChart& chart) {
    using enum PdfStyle::Align;
    constexpr double labelWidth = 36, titleHeight = 20, footHeight = 28, labelSize = 7;
    const PdfBox plot{box.left + labelWidth, box.top + titleHeight, box.width - labelWidth,
                      box.height - titleHeight - footHeight};
    const bool bars = chart.barWidth > 0;
    const double margin = bars ? chart.barWidth / 2 : chart.points.size() == 1 ? 1 : 0;
    const double low = chart.points.front().x - margin, high = chart.points.back().x + margin;
    double highest = 0;
    for (const PdfPoint& point : chart.points) highest = std::fmax(highest, point.y);
    highest = highest > 0 ? 1.08 * highest : 1;
    const auto xOf = [&](double x) { return plot.left + plot.width * (x - low) / (high - low); };
    const auto yOf = [&](double y) { return plot.top + plot.height * (1 - y / highest); };

    canvas.text(chart.title, {box.left, box.top}, box.width, {.bold = true});
    canvas.text(chart.across, {plot.left, yOf(0) + 15}, plot.width, {labelSize, pdfColors::muted, center});
    forEachTick(0, highest, bars ? 1 : 0, [&](double y, const std::string& label) {
        canvas.line({{plot.left, yOf(y)}, {xOf(high), yOf(y)}}, y == 0 ? pdfColors::muted : pdfColors::rule, 0.5);
        canvas.text(label, {box.left - labelWidth, yOf(y) - 4}, 2 * labelWidth - 4,
                    {labelSize, pdfColors::muted, right});
    });
    forEachTick(low, high, 0, [&](double x, const std::string& label) {
        canvas.line({{xOf(x), yOf(0)}, {xOf(x), yOf(0) + 3}}, pdfColors::muted, 0.5);
        canvas.text(label, {xOf(x) - labelWidth, yOf(0) + 4}, 2 * labelWidth, {labelSize, pdfColors::muted, center});
    });
    std::vector<PdfPoint> stretch;
    for (const PdfPoint& point : chart.points) {
        if (bars) {
            const double start = xOf(point.x - 0.45 * chart.barWidth);
            canvas.fill({start, yOf(point.y), 2 * (xOf(point.x) - start), yOf(0) - yOf(point.y)}, pdfColors::accent);
        } else if (std::isnan(point.y)) {
            canvas.line(std::exchange(stretch, {}), pdfColors::accent, 1);
        } else {
            stretch.push_back({xOf(point.x), yOf(point.y)});
        }
    }
    canvas.line(stretch, pdfColors::accent, 1);
}

}  // namespace tomodesk
