#pragma once

#include <QColor>
#include <QList>
#include <QString>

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

}  // namespace tomodesk::gui
