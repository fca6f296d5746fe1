// A document that flows from top to bottom, and from page to page.
#pragma once

#include <vector>

#include "engine/volume/export/pdf_canvas.hpp"

namespace tomodesk {

class PdfDocument {
public:
    using Row = std::vector<std::string>;

    PdfDocument(const std::string& title, const std::string& program);

    /// It stays on one page with the `kept` points that follow.
    void heading(std::string_view text, double kept = 40);
    void paragraph(std::string_view text, PdfColor color = pdfColors::ink);
    /// A name and its value in each row.
    void list(const std::vector<std::pair<std::string, std::string>>& entries);
    /// Of numbers, in equal columns.
    void table(const Row& titles, const std::vector<Row>& rows);
    /// Room of the text's width to draw in.
    PdfBox take(double height);
    PdfCanvas& canvas() { return canvas_; }
    std::string finish() { return canvas_.finish(); }

    static constexpr double margin = 50, textWidth = PdfCanvas::pageWidth - 2 * margin;

private:
    void makeRoom(double height);
    void drawFooter();
    void rule(PdfColor color);

    PdfCanvas canvas_;
    std::string title_;
    double top_ = margin;
    int page_ = 1;
};

}  // namespace tomodesk
