// Small controls that are dragged. They show what they are given and report edits; they keep no value of their own.
#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

/// A ruler that slides under a mark, for a number with no natural ends. The arrows at its ends go one step.
class Dial : public QWidget {
public:
    Dial();

    void present(double value, double stepPerPixel);
    std::function<void()> gripped;
    std::function<void(double)> turned;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void turn(double from, double steps);

    double value_ = 0, step_ = 1;
    /// The pointer's x and the value at the start of a drag.
    std::optional<QPointF> grip_;
};

/// Two handles on a range, over a histogram if there is one. A drag between them moves both.
class IntervalEditor : public QWidget {
public:
    IntervalEditor();

    void present(const Histogram& histogram, Interval value, const ColourMap& colours = {});
    std::function<void(Interval)> edited;
    double xOf(double value) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Grip {
        bool low, high;
        double x;
        Interval from;
    };

    void move(const Grip& grip, double pixels);

    Histogram histogram_;
    Interval range_, value_;
    ColourMap colours_;
    std::optional<Grip> grip_;
};

/// One handle over a histogram, with the values above it in the material's color.
class ThresholdEditor : public QWidget {
public:
    ThresholdEditor();

    void present(const Histogram& histogram, std::optional<double> value);
    std::function<void()> gripped;
    std::function<void(double)> edited;
    double xOf(double value) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void moveTo(double x);

    Histogram histogram_;
    std::optional<double> value_;
};

/// Opacity and color over a histogram. A click adds a point, a right click removes one, a double click colors one.
class TransferEditor : public QWidget {
public:
    TransferEditor();

    void present(const Histogram& histogram, const QList<TransferPoint>& points);
    std::function<void(const QList<TransferPoint>&)> edited;
    QPointF positionOf(const TransferPoint& point) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    QRectF area() const;
    qsizetype pointAt(QPointF position) const;

    Histogram histogram_;
    QList<TransferPoint> points_;
    qsizetype gripped_ = -1;
};

}  // namespace tomodesk::gui
