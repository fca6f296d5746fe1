#pragma once

#include "gui/model/display/painting.hpp"
#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

/// Draws the marks over a pane's image: guides, measurements, axis labels and the scale bar.
void paintMarks(QPainter& painter, const QRectF& area, const Workbench& workbench, Pane pane, const Image& image,
                const QTransform& pointToWidget);

/// Text on a dark patch, at a corner or side of `area`.
void paintCaption(QPainter& painter, const QRectF& area, Qt::Alignment alignment, const QString& text,
                  const QColor& colour);
/// Wrapped text in the middle of an empty view.
void paintNotice(QPainter& painter, const QRectF& area, const QString& text);
void paintScaleBar(QPainter& painter, const QRectF& area, double pixelsPerMm);

/// What the colors of a view stand for.
struct ColourBar {
    QString name, unit;
    Interval range;
    ColourMap colours;

    bool operator==(const ColourBar&) const = default;
};

/// Upright, with its name and ticks.
void paintColourBar(QPainter& painter, const QRectF& area, const ColourBar& bar);
/// Of the map that lies over the volume, if there is one.
std::optional<ColourBar> layerBar(const Workbench& workbench);
/// Null if there is nothing to paint.
QImage paintTint(const Image& image, const Tint& tint, const Raster& raster);

/// Those that lie in the plane that a pane shows.
QList<Measurement> measurementsIn(const Workbench& workbench, Pane pane, const Image& image);
void paintMeasurement(QPainter& painter, const QRectF& area, const Measurement& measurement,
                      const QTransform& pointToWidget, bool selected);

/// The axis of rotation in a pane that shows a whole frame.
std::optional<QLineF> axisIn(const Workbench& workbench, Pane pane);
/// Where on that line the handles for the tilt are.
constexpr double tiltHandles[]{0.12, 0.88};
/// Too thin or too tall to be seen with square pixels.
bool isStretched(const Image& image, Pane pane);
/// Its upright slices would be little more than lines.
bool isThin(const Grid& grid);
/// By how much such a slice is stretched along z; 1 for all other images.
double heightening(const Image& image, Pane pane);

/// The length of a line, or the statistics of a box.
QString describeLine(const Image& image, const QLineF& span);
QString describeBox(const Workbench& workbench, Pane pane);

}  // namespace tomodesk::gui
