#include "engine/volume/export/pdf_document.hpp"

#include <algorithm>

#include "engine/io/plain_text.hpp"

namespace tomodesk {
namespace {

constexpr double bottom = PdfCanvas::pageHeight - 56, padding = 2;

}  // namespace

PdfDocument::PdfDocument(const std::string& title, const std::string& program)
    : canvas_(title, program), title_(oneLine(title, 255)) {
    drawFooter();
    top_ += canvas_.text(title_, {margin, top_}, textWidth, {.size = 17, .bold = true}) + padding;
}

void PdfDocument::heading(std::string_view text, double kept) {
    constexpr double above = 14, height = 18;
    makeRoom(above + height + kept);
    if (top_ > margin) top_ += above;
    canvas_.text(text, {margin, take(height).top}, textWidth, {.size = 11, .color = pdfColors::accent, .bold = true});
}

void PdfDocument::paragraph(std::string_view text, PdfColor color) {
    const PdfBox box = take(canvas_.heightOf(text, textWidth, {}) + 2 * padding);
    canvas_.text(text, {margin, box.top + padding}, textWidth, {.color = color});
}

void PdfDocument::list(const std::vector<std::pair<std::string, std::string>>& entries) {
    constexpr double nameWidth = 150, valueWidth = textWidth - nameWidth, gap = 8;
    for (const auto& [name, value] : entries) {
        const double height =
            std::max(canvas_.heightOf(name, nameWidth - gap, {}), canvas_.heightOf(value, valueWidth, {}));
        const double top = take(height + 2 * padding).top + padding;
        canvas_.text(name, {margin, top}, nameWidth - gap, {.color = pdfColors::muted});
        canvas_.text(value, {margin + nameWidth, top}, valueWidth, {});
        rule(pdfColors::rule);
    }
}

void PdfDocument::table(const Row& titles, const std::vector<Row>& rows) {
    constexpr double height = 13;
    const double width = textWidth / static_cast<double>(titles.size());
    const auto draw = [&](const Row& row, PdfColor color, PdfColor below) {
        PdfPoint corner{margin, take(height).top + padding};
        for (const std::string& cell : row) {
            canvas_.text(cell, corner, width, {7.5, color, PdfStyle::Align::right});
            corner.x += width;
        }
        rule(below);
    };
    makeRoom(height * static_cast<double>(rows.size() + 1));
    draw(titles, pdfColors::muted, pdfColors::muted);
    for (const Row& row : rows) draw(row, pdfColors::ink, pdfColors::rule);
}

PdfBox PdfDocument::take(double height) {
    makeRoom(height);
    top_ += height;
    return {margin, top_ - height, textWidth, height};
}

void PdfDocument::makeRoom(double height) {
    if (top_ + height <= bottom || top_ == margin) return;
    canvas_.nextPage();
    ++page_;
    top_ = margin;
    drawFooter();
}

void PdfDocument::drawFooter() {
    constexpr double numberWidth = 50, size = 7;
    const PdfPoint corner{margin, bottom + 16};
    canvas_.text(title_, corner, textWidth - numberWidth, {size, pdfColors::muted});
    canvas_.text(std::to_string(page_), corner, textWidth, {size, pdfColors::muted, PdfStyle::Align::right});
}

void PdfDocument::rule(PdfColor color) {
    canvas_.line({{margin, top_}, {margin + textWidth, top_}}, color, 0.4);
}

}  // namespace tomodesk
