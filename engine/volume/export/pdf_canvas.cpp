#include "engine/volume/export/pdf_canvas.hpp"

#include <cairo-pdf.h>
#include <pango/pangocairo.h>

#include <algorithm>

#include "engine/io/plain_text.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

template <class T, auto release>
using Owned = std::unique_ptr<T, decltype([](T* held) { release(held); })>;
using Surface = Owned<cairo_surface_t, cairo_surface_destroy>;
using Layout = Owned<PangoLayout, g_object_unref>;

cairo_status_t appendTo(void* content, const unsigned char* bytes, unsigned count) {
    try {
        static_cast<std::string*>(content)->append(reinterpret_cast<const char*>(bytes), count);
        return CAIRO_STATUS_SUCCESS;
    } catch (const std::bad_alloc&) {
        return CAIRO_STATUS_NO_MEMORY;
    }
}

void check(cairo_status_t status) {
    if (status != CAIRO_STATUS_SUCCESS)
        throw std::runtime_error(fmt::format("can't draw the PDF: {}", cairo_status_to_string(status)));
}

double heightIn(const Layout& layout) {
    int height = 0;
    pango_layout_get_size(layout.get(), nullptr, &height);
    return pango_units_to_double(height);
}

}  // namespace

struct PdfCanvas::State {
    State()
        : surface(cairo_pdf_surface_create_for_stream(appendTo, &content, pageWidth, pageHeight)),
          pen(cairo_create(surface)),
          fonts(pango_cairo_font_map_new()),
          context(pango_font_map_create_context(fonts)) {}
    ~State() {
        g_object_unref(context);
        g_object_unref(fonts);
        cairo_destroy(pen);
        cairo_surface_destroy(surface);
    }
    State(const State&) = delete;
    State& operator=(const State&) = delete;

    void choose(PdfColor color) const {
        cairo_set_source_rgb(pen, (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0, (color & 255) / 255.0);
    }

    PangoLayout* layOut(std::string_view text, double width, const PdfStyle& style) const {
        // So that any text fits on a page.
        constexpr std::size_t mostBytes = 2000;
        const std::string line = oneLine(text, mostBytes) + (text.size() > mostBytes ? "…" : "");
        const Owned<PangoFontDescription, pango_font_description_free> font(
            pango_font_description_from_string("DejaVu Sans,sans-serif"));
        pango_font_description_set_absolute_size(font.get(), style.size * PANGO_SCALE);
        pango_font_description_set_weight(font.get(), style.bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
        // A hyphen at a break would change a name.
        const Owned<PangoAttrList, pango_attr_list_unref> plain(pango_attr_list_new());
        pango_attr_list_insert(plain.get(), pango_attr_insert_hyphens_new(FALSE));
        pango_attr_list_insert(plain.get(), pango_attr_font_features_new("liga=0"));
        PangoLayout* layout = pango_layout_new(context);
        pango_layout_set_font_description(layout, font.get());
        pango_layout_set_attributes(layout, plain.get());
        pango_layout_set_auto_dir(layout, FALSE);
        pango_layout_set_width(layout, pango_units_from_double(width));
        pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
        constexpr std::array alignments{PANGO_ALIGN_LEFT, PANGO_ALIGN_CENTER, PANGO_ALIGN_RIGHT};
        pango_layout_set_alignment(layout, alignments.at(static_cast<int>(style.align)));
        pango_layout_set_text(layout, line.c_str(), -1);
        return layout;
    }

    std::string content;
    cairo_surface_t* surface;
    cairo_t* pen;
    PangoFontMap* fonts;
    PangoContext* context;
};

PdfCanvas::PdfCanvas(std::string_view title, std::string_view program) : state_(std::make_unique<State>()) {
    PangoFontFamily** families = nullptr;
    int count = 0;
    pango_font_map_list_families(state_->fonts, &families, &count);
    g_free(static_cast<void*>(families));
    // Pango lists Sans, Serif, Monospace and System-ui even then.
    constexpr int aliases = 4;
    if (count <= aliases) throw InputError("a PDF needs a font, and none is installed; install DejaVu Sans or another");
    cairo_pdf_surface_set_metadata(state_->surface, CAIRO_PDF_METADATA_TITLE, oneLine(title).c_str());
    cairo_pdf_surface_set_metadata(state_->surface, CAIRO_PDF_METADATA_CREATOR, oneLine(program).c_str());
    pango_cairo_update_context(state_->pen, state_->context);
    pango_context_set_round_glyph_positions(state_->context, FALSE);
    cairo_set_line_join(state_->pen, CAIRO_LINE_JOIN_ROUND);
}

PdfCanvas::~PdfCanvas() = default;

double PdfCanvas::text(std::string_view text, PdfPoint corner, double width, const PdfStyle& style) {
    const Layout layout(state_->layOut(text, width, style));
    state_->choose(style.color);
    cairo_move_to(state_->pen, corner.x, corner.y);
    pango_cairo_show_layout(state_->pen, layout.get());
    cairo_new_path(state_->pen);
    return heightIn(layout);
}

double PdfCanvas::heightOf(std::string_view text, double width, const PdfStyle& style) const {
    return heightIn(Layout(state_->layOut(text, width, style)));
}

void PdfCanvas::line(std::span<const PdfPoint> points, PdfColor color, double thickness) {
    state_->choose(color);
    cairo_set_line_width(state_->pen, thickness);
    for (const PdfPoint& point : points) cairo_line_to(state_->pen, point.x, point.y);
    cairo_stroke(state_->pen);
}

void PdfCanvas::fill(PdfBox box, PdfColor color) {
    state_->choose(color);
    cairo_rectangle(state_->pen, box.left, box.top, box.width, box.height);
    cairo_fill(state_->pen);
}

void PdfCanvas::image(PdfBox box, std::span<const PdfColor> pixels, int columns) {
    const int rows = static_cast<int>(pixels.size()) / columns;
    const Surface picture(cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns, rows));
    check(cairo_surface_status(picture.get()));
    std::ranges::copy(pixels, reinterpret_cast<PdfColor*>(cairo_image_surface_get_data(picture.get())));
    cairo_surface_mark_dirty(picture.get());
    cairo_t* pen = state_->pen;
    cairo_save(pen);
    cairo_translate(pen, box.left, box.top);
    cairo_scale(pen, box.width / columns, box.height / rows);
    cairo_set_source_surface(pen, picture.get(), 0, 0);
    cairo_paint(pen);
    cairo_restore(pen);
}

void PdfCanvas::nextPage() {
    cairo_show_page(state_->pen);
}

std::string PdfCanvas::finish() {
    check(cairo_status(state_->pen));
    cairo_surface_finish(state_->surface);
    check(cairo_surface_status(state_->surface));
    return std::move(state_->content);
}

}  // namespace tomodesk
