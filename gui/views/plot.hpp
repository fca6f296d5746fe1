#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

struct Curve {
    QString title, across;
    QList<QPointF> points;
    bool logarithmic = false;
    /// If it is positive, the points are the tops of bars this wide.
    double barWidth = 0;
    /// In another color.
    QList<QPointF> second;
};

/// The chart of the Analyze step or the motion of the scan; else the profile along the measured line; else the
/// residuals; else the profile across the main view.
Curve curveOf(const Workbench& workbench);

/// Draws that curve, with round ticks.
class Plot : public QWidget {
public:
    explicit Plot(Workbench& workbench);

    const Curve& curve() const { return curve_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Curve curve_;
};

}  // namespace tomodesk::gui
