#include "gui/views/figure.hpp"

#include "gui/views/canvas.hpp"
#include "gui/views/image_view.hpp"
#include "gui/views/pane_frame.hpp"
#include "gui/views/scanner_view.hpp"
#include "gui/views/view_area.hpp"

namespace tomodesk::gui {
namespace {

/// Text and lines are laid out as on a figure this wide, and scaled with it.
constexpr double nominalWidth = 900, barWidth = 96;

double scaleOf(QSize size) {
    return std::sqrt(size.width() * size.height() / 0.75) / nominalWidth;
}

ColourBar barOf(const Workbench& workbench, Pane pane, const Image& image) {
    const Scale scale = scaleOf(pane);
    return {scale == Scale::differences ? "Difference" : "Value", image.unit, workbench.panes().window(scale),
            scale == Scale::differences ? signedColourMap() : colourMaps()[workbench.panes().view().colourMap]};
}

void fillFlat(Figure::Tile& tile, Workbench& workbench, const ImageView& view) {
    const Pane pane = view.pane();
    tile.image = workbench.panes().image(pane);
    const QTransform toWidget = view.pointToWidget();
    const QRectF seen = toWidget.mapRect(tile.image->frame()) & QRectF(view.rect());
    if (seen.isEmpty()) return tile.image.reset();
    const double zoom = std::min(tile.area.width() / seen.width(), tile.area.height() / seen.height());
    tile.pointToPixel = toWidget * QTransform::fromTranslate(tile.area.width() / 2.0, tile.area.height() / 2.0)
                                       .scale(zoom, zoom)
                                       .translate(-seen.center().x(), -seen.center().y());
    const ColourBar bar = barOf(workbench, pane, *tile.image);
    tile.window = bar.range;
    tile.colours = bar.colours;
    tile.smooth = workbench.panes().view().smooth;
    tile.tint = workbench.panes().tint(pane);
    tile.measurements = measurementsIn(workbench, pane, *tile.image);
    if (const double factor = heightening(*tile.image, pane); factor > 1)
        tile.title += ", stretched " + numberText(factor) + "× along z";
}

void paintTile(QPainter& painter, const Figure::Tile& tile, double scale) {
    const Raster raster{tile.pointToPixel, tile.area.size()};
    painter.drawImage(
        0, 0, tile.image ? paintValues(*tile.image, raster, tile.window, tile.colours, tile.smooth) : tile.rendered);
    if (tile.image) painter.drawImage(0, 0, paintTint(*tile.image, tile.tint, raster));
    painter.scale(scale, scale);
    const QRectF area(QPointF(), tile.area.size().toSizeF() / scale);
    const QTransform toArea = tile.pointToPixel * QTransform::fromScale(1 / scale, 1 / scale);
    for (const Measurement& each : tile.measurements) paintMeasurement(painter, area, each, toArea, false);
    paintCaption(painter, area, Qt::AlignLeft | Qt::AlignTop, tile.title, captionColour);
    if (tile.image && tile.image->inSpace) paintScaleBar(painter, area, toArea.m11());
    if (tile.pixelsPerMm > 0) paintScaleBar(painter, area, tile.pixelsPerMm / scale);
}

}  // namespace

Figure Figure::of(Workbench& workbench, ViewArea& views) {
    const ViewSettings& view = workbench.panes().view();
    Figure figure{.size = view.figureSize, .font = views.font()};
    const QList<Pane> panes =
        view.figurePane && view.panes().contains(*view.figurePane) ? QList{*view.figurePane} : view.panes();
    for (const Pane pane : panes)
        if (const ImagePointer image = workbench.panes().image(pane))
            if (const ColourBar bar = barOf(workbench, pane, *image); !figure.bars.contains(bar)) figure.bars << bar;
    if (const std::optional<ColourBar> bar = layerBar(workbench)) figure.bars << *bar;

    const double scale = scaleOf(figure.size);
    const int count = static_cast<int>(panes.size()), columns = count == 4 ? 2 : count, rows = count / columns;
    const int gap = count > 1 ? qRound(3 * scale) : 0;
    const int room = figure.size.width() - (figure.bars.isEmpty() ? 0 : qRound(barWidth * scale));
    const QSize each =
        QSize((room + gap) / columns - gap, (figure.size.height() + gap) / rows - gap).expandedTo({1, 1});
    for (int at = 0; at < count; ++at) {
        Tile tile{{QPoint(at % columns * (each.width() + gap), at / columns * (each.height() + gap)), each},
                  paneName(panes[at])};
        if (panes[at] == Pane::rendering) {
            std::tie(tile.rendered, tile.pixelsPerMm) = views.volumeCanvas().picture(each, true);
        } else if (panes[at] == Pane::scanner) {
            tile.rendered =
                views.scannerView().grab().toImage().scaled(each, Qt::KeepAspectRatio, Qt::SmoothTransformation);
            tile.rendered.setDevicePixelRatio(1);
            tile.title.clear();
        } else if (const ImageView* flat = views.viewOf(panes[at]);
                   flat != nullptr && workbench.panes().image(panes[at])) {
            fillFlat(tile, workbench, *flat);
        }
        figure.tiles << tile;
    }
    return figure;
}

QImage Figure::paint() const {
    QImage picture(size, QImage::Format_RGB32);
    picture.fill(viewBackground);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    QFont lettering = font;
    lettering.setPixelSize(14);
    painter.setFont(lettering);
    const double scale = scaleOf(size);
    for (const Tile& tile : tiles) {
        painter.save();
        painter.setClipRect(tile.area);
        painter.translate(tile.area.topLeft());
        paintTile(painter, tile, scale);
        painter.restore();
    }
    painter.scale(scale, scale);
    for (qsizetype at = 0; at < bars.size(); ++at) {
        const double height = size.height() / scale / bars.size();
        paintColourBar(painter, {size.width() / scale - barWidth, at * height, barWidth, height}, bars[at]);
    }
    return picture;
}

}  // namespace tomodesk::gui
