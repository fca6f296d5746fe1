#pragma once

#include <QColor>
#include <QList>
#include <QString>
#include <array>

#include "gui/model/display/histogram.hpp"

namespace tomodesk::gui {

struct ColourMap {
    QString name;
    /// Evenly spaced.
    QList<QColor> stops;

    QColor at(double fraction) const;
    bool operator==(const ColourMap&) const = default;
};

/// Gray is first.
const QList<ColourMap>& colourMaps();
/// For sizes, from blue to red.
const ColourMap& sizeColourMap();
/// Dark at zero, for differences.
const ColourMap& signedColourMap();

/// A point of a transfer function; `at` runs from 0 to 1 over the volume's histogram.
struct TransferPoint {
    double at = 0, opacity = 0;
    QColor colour;

    bool operator==(const TransferPoint&) const = default;
};

struct TransferPreset {
    QString name;
    QList<TransferPoint> points;
};

const QList<TransferPreset>& transferPresets();

/// The color and opacity between the points, which are in ascending order.
TransferPoint transferAt(const QList<TransferPoint>& points, double at);

/// How a volume is drawn in 3D.
struct Rendering {
    enum class Mode { shaded, maximum, surface };

    Mode mode = Mode::shaded;
    /// Empty for one that shows the sample's surface.
    QList<TransferPoint> transfer;
    /// Of the isosurface, from 0 to 1 over the volume's histogram. Default: the sample's surface.
    std::optional<double> level;
    /// The clipping box, from 0 to 1 along each axis.
    std::array<Interval, 3> box;
    /// On the box's faces, to drag them.
    bool handles = false;

    /// With a `transfer` and a `level` for a volume of this histogram.
    Rendering settled(const Histogram& histogram) const;

    bool operator==(const Rendering&) const = default;
};

}  // namespace tomodesk::gui
