// A4 pages to draw on, by Cairo and Pango. Places are in points from the top left corner.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tomodesk {

/// 0xRRGGBB.
using PdfColor = std::uint32_t;

namespace pdfColors {
constexpr PdfColor ink = 0x1c2430, muted = 0x5c6673, rule = 0xd9dde3, accent = 0x1f66b3, white = 0xffffff;
}

struct PdfPoint {
    double x = 0, y = 0;
};

struct PdfBox {
    double left = 0, top = 0, width = 0, height = 0;
};

struct PdfStyle {
    enum class Align { left, center, right };

    double size = 8.5;
    PdfColor color = pdfColors::ink;
    Align align = Align::left;
    bool bold = false;
};

class PdfCanvas {
public:
    static constexpr double pageWidth = 595.276, pageHeight = 841.89;

    /// Throws InputError if the machine has no font.
    PdfCanvas(std::string_view title, std::string_view program);
    ~PdfCanvas();

    /// Any bytes are plain text, which is wrapped to `width`. Both return its height.
    double text(std::string_view text, PdfPoint corner, double width, const PdfStyle& style);
    double heightOf(std::string_view text, double width, const PdfStyle& style) const;
    void line(std::initializer_list<PdfPoint> points, PdfColor color, double thickness) {
        line(std::span(points), color, thickness);
    }
    void line(std::span<const PdfPoint> points, PdfColor color, double thickness);
    void fill(PdfBox box, PdfColor color);
    /// Rows of `columns` pixels, the top one first.
    void image(PdfBox box, std::span<const PdfColor> pixels, int columns);
    void nextPage();
    /// The file's content. Nothing can be drawn after it.
    std::string finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tomodesk
