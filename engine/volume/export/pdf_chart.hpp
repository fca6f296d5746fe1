#pragma once

#include <vector>

#include "engine/volume/export/pdf_canvas.hpp"

namespace tomodesk {

struct PdfChart {
    /// What the upright axis shows, and the level one.
    std::string title, across;
    /// In rising x, with y from 0 up. A y of NaN leaves a gap.
    std::vector<PdfPoint> points;
    /// With a width, each point is the middle of a bar's top. With none they make a line.
    double barWidth = 0;
};

void drawChart(PdfCanvas& canvas, PdfBox box, const PdfChart& chart);

/// The greatest of 1, 2 and 5 times a power of ten that is no more than `most`.
double roundStep(double most);

}  // namespace tomodesk
