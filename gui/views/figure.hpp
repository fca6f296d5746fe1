// The views as a picture for a paper: at any size, with scale bars and color bars, and with no controls.
#pragma once

#include "gui/views/image_overlay.hpp"

namespace tomodesk::gui {

class ViewArea;

/// All that a figure shows. It holds nothing of the window, so any thread may paint it.
struct Figure {
    struct Tile {
        QRect area;
        QString title;
        /// A 3D view is rendered already, and has a scale if `pixelsPerMm` is positive.
        QImage rendered;
        double pixelsPerMm = 0;
        /// Or else a flat view.
        ImagePointer image;
        QTransform pointToPixel;
        Interval window;
        ColourMap colours;
        bool smooth = true;
        Tint tint;
        QList<Measurement> measurements;
    };

    QSize size;
    QList<Tile> tiles;
    QList<ColourBar> bars;
    QFont font;

    /// Of the view settings' size and panes.
    static Figure of(Workbench& workbench, ViewArea& views);
    QImage paint() const;
};

}  // namespace tomodesk::gui
