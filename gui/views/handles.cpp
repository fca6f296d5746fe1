#include "gui/views/handles.hpp"

namespace tomodesk::gui {
namespace {

constexpr double inset = 7, arrowWidth = 20;

int keyDirection(const QKeyEvent& event) {
    return event.key() == Qt::Key_Right ? 1 : event.key() == Qt::Key_Left ? -1 : 0;
}

/// On a logarithmic scale, or air would dwarf all else.
void paintCounts(QPainter& painter, const QRectF& area, const std::vector<int>& counts, QColor colour) {
    if (counts.empty()) return;
    const double top = std::log1p(std::max(1, std::ranges::max(counts)));
    QPolygonF outline{area.bottomLeft()};
    for (size_t bin = 0; bin < counts.size(); ++bin)
        outline << QPointF(area.left() + area.width() * (bin + 0.5) / counts.size(),
                           area.bottom() - area.height() * std::log1p(counts[bin]) / top);
    colour.setAlpha(110);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(outline << area.bottomRight());
}

void paintWell(QPainter& painter, const QWidget& widget) {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(widget.palette().color(widget.hasFocus() ? QPalette::Highlight : QPalette::Mid));
    painter.setBrush(widget.palette().base());
    painter.drawRoundedRect(QRectF(widget.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
}

}  // namespace

Dial::Dial() {
    setFixedHeight(20);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::SizeHorCursor);
    setToolTip("Drag sideways, or click an arrow. Shift makes the steps ten times finer.");
}

void Dial::present(double value, double stepPerPixel) {
    value_ = value;
    if (!grip_) step_ = stepPerPixel;
    update();
}

void Dial::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintWell(painter, *this);
    const double middle = width() / 2.0, y = height() / 2.0, reach = middle - arrowWidth, pixels = value_ / step_;
    QColor ink = palette().color(QPalette::PlaceholderText);
    painter.setPen(QPen(ink, 1.4));
    for (const int side : {-1, 1}) {
        const double tip = middle + side * (middle - 7);
        painter.drawPolyline(QPolygonF({{tip - side * 4, y - 4}, {tip, y}, {tip - side * 4, y + 4}}));
    }
    for (auto tick = std::llround((pixels - reach) / 10) + 1; tick * 10 < pixels + reach; ++tick) {
        const double offset = pixels - tick * 10, half = tick % 5 == 0 ? 5 : 2.5;
        ink.setAlphaF(std::clamp(1.1 - std::abs(offset) / reach, 0.0, 1.0));
        painter.setPen(ink);
        painter.drawLine(QLineF(middle + offset, y - half, middle + offset, y + half));
    }
    painter.setPen(QPen(palette().highlight(), 3, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(QLineF(middle, 4, middle, height() - 4));
}

void Dial::turn(double from, double steps) {
    const double step = step_ / (QGuiApplication::keyboardModifiers().testFlag(Qt::ShiftModifier) ? 10 : 1);
    turned(std::round(from / step + steps) * step);
}

void Dial::mousePressEvent(QMouseEvent* event) {
    const double x = event->position().x();
    gripped();
    if (x < arrowWidth || x > width() - arrowWidth) return turn(value_, x < arrowWidth ? -1 : 1);
    grip_ = QPointF(x, value_);
}

void Dial::mouseMoveEvent(QMouseEvent* event) {
    if (grip_) turn(grip_->y(), event->position().x() - grip_->x());
}

void Dial::mouseReleaseEvent(QMouseEvent* /*event*/) {
    grip_.reset();
}

void Dial::keyPressEvent(QKeyEvent* event) {
    if (keyDirection(*event) == 0) return QWidget::keyPressEvent(event);
    if (!event->isAutoRepeat()) gripped();
    turn(value_, keyDirection(*event));
}

IntervalEditor::IntervalEditor() {
    setMinimumHeight(20);
    setFocusPolicy(Qt::StrongFocus);
    setToolTip("Drag a handle, or between them. Arrow keys move the left one, and with Shift the right one.");
}

void IntervalEditor::present(const Histogram& histogram, Interval value, const ColourMap& colours) {
    histogram_ = histogram;
    value_ = value;
    colours_ = colours;
    if (!grip_) range_ = {std::min(histogram.range.low, value.low), std::max(histogram.range.high, value.high)};
    update();
}

double IntervalEditor::xOf(double value) const {
    return inset + (width() - 2 * inset) * range_.fractionOf(value);
}

void IntervalEditor::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintWell(painter, *this);
    const double left = xOf(value_.low), right = xOf(value_.high), ramp = colours_.stops.isEmpty() ? 0 : 8;
    const QRectF area(QPointF(xOf(histogram_.range.low), 4), QPointF(xOf(histogram_.range.high), height() - 2 - ramp));
    QColor chosen = palette().color(QPalette::Highlight);
    chosen.setAlpha(45);
    painter.fillRect(QRectF(left, 1, right - left, height() - 2), chosen);
    paintCounts(painter, area, histogram_.counts, palette().color(QPalette::PlaceholderText));
    QLinearGradient gradient(left, 0, right, 0);
    for (qsizetype stop = 0; stop < colours_.stops.size(); ++stop)
        gradient.setColorAt(stop / (colours_.stops.size() - 1.0), colours_.stops[stop]);
    painter.fillRect(QRectF(1, height() - 1 - ramp, width() - 2, ramp), gradient);
    painter.setPen(QPen(palette().highlight(), 1.5));
    painter.setBrush(palette().highlight());
    for (const double x : {left, right}) {
        painter.drawLine(QLineF(x, 2, x, height() - 2));
        painter.drawRoundedRect(QRectF(x - 3, (height() - ramp) / 2 - 6, 6, 12), 2, 2);
    }
}

void IntervalEditor::mousePressEvent(QMouseEvent* event) {
    const double x = event->position().x(), left = xOf(value_.low), right = xOf(value_.high);
    const bool between = x > left + inset && x < right - inset, low = x < (left + right) / 2;
    grip_ = {between || low, between || !low, between ? x : low ? left : right, value_};
    mouseMoveEvent(event);
}

void IntervalEditor::mouseMoveEvent(QMouseEvent* event) {
    if (grip_) move(*grip_, event->position().x() - grip_->x);
}

void IntervalEditor::mouseReleaseEvent(QMouseEvent* /*event*/) {
    grip_.reset();
}

void IntervalEditor::keyPressEvent(QKeyEvent* event) {
    if (keyDirection(*event) == 0) return QWidget::keyPressEvent(event);
    const bool high = event->modifiers().testFlag(Qt::ShiftModifier);
    move({!high, high, 0, value_}, 3 * keyDirection(*event));
}

void IntervalEditor::move(const Grip& grip, double pixels) {
    const double perPixel = range_.width() / (width() - 2 * inset), slack = std::max(grip.from.width() - perPixel, 0.0);
    const double least = grip.low ? range_.low - grip.from.low : -slack,
                 most = grip.high ? range_.high - grip.from.high : slack;
    const double shift = std::max(least, std::min(pixels * perPixel, most));
    edited({grip.from.low + (grip.low ? shift : 0), grip.from.high + (grip.high ? shift : 0)});
}

ThresholdEditor::ThresholdEditor() {
    setFixedHeight(96);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::SizeHorCursor);
    setAccessibleName("Threshold on the histogram");
}

void ThresholdEditor::present(const Histogram& histogram, std::optional<double> value) {
    histogram_ = histogram;
    value_ = value;
    update();
}

double ThresholdEditor::xOf(double value) const {
    return inset + (width() - 2 * inset) * std::clamp(histogram_.range.fractionOf(value), 0.0, 1.0);
}

void ThresholdEditor::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintWell(painter, *this);
    const QRectF area = QRectF(rect()).adjusted(inset, 4, -inset, -2);
    paintCounts(painter, area, histogram_.counts, palette().color(QPalette::PlaceholderText));
    if (!value_) return;
    const double x = xOf(*value_);
    painter.setClipRect(QRectF(x, 0, width(), height()));
    for (int coat = 0; coat < 2; ++coat) paintCounts(painter, area, histogram_.counts, materialColour);
    painter.setClipping(false);
    painter.setPen(QPen(palette().highlight(), 1.5));
    painter.setBrush(palette().highlight());
    painter.drawLine(QLineF(x, 2, x, height() - 2));
    painter.drawRoundedRect(QRectF(x - 3, height() / 2.0 - 7, 6, 14), 2, 2);
}

void ThresholdEditor::moveTo(double x) {
    const double step = roundStepBelow(histogram_.range.width() / width());
    edited(std::round(histogram_.range.at(std::clamp((x - inset) / (width() - 2 * inset), 0.0, 1.0)) / step) * step);
}

void ThresholdEditor::mousePressEvent(QMouseEvent* event) {
    gripped();
    mouseMoveEvent(event);
}

void ThresholdEditor::mouseMoveEvent(QMouseEvent* event) {
    moveTo(event->position().x());
}

void ThresholdEditor::keyPressEvent(QKeyEvent* event) {
    if (keyDirection(*event) == 0) return QWidget::keyPressEvent(event);
    if (!event->isAutoRepeat()) gripped();
    moveTo(xOf(value_.value_or(histogram_.range.middle())) + keyDirection(*event));
}

TransferEditor::TransferEditor() {
    setFixedHeight(84);
    setAccessibleName("Transfer function");
    setToolTip(
        "Opacity over value. Drag a point, click to add one, right-click to remove one, and double-click to color "
        "one.");
}

void TransferEditor::present(const Histogram& histogram, const QList<TransferPoint>& points) {
    histogram_ = histogram;
    points_ = points;
    update();
}

QRectF TransferEditor::area() const {
    return QRectF(rect()).adjusted(inset, inset, -inset, -inset);
}

QPointF TransferEditor::positionOf(const TransferPoint& point) const {
    // The root gives room to the low opacities, which matter most.
    return area().bottomLeft() + QPointF(point.at * area().width(), -std::sqrt(point.opacity) * area().height());
}

qsizetype TransferEditor::pointAt(QPointF position) const {
    for (qsizetype at = 0; at < points_.size(); ++at)
        if (QLineF(position, positionOf(points_[at])).length() <= inset + 1) return at;
    return -1;
}

void TransferEditor::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintWell(painter, *this);
    paintCounts(painter, area(), histogram_.counts, palette().color(QPalette::Mid));
    if (points_.isEmpty()) return;
    QLinearGradient gradient(area().topLeft(), area().topRight());
    for (const TransferPoint& point : points_) gradient.setColorAt(point.at, point.colour);
    QPolygonF outline{area().bottomLeft()};
    for (int x = 0; x <= area().width(); ++x) outline << positionOf(transferAt(points_, x / area().width()));
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.setBrush(gradient);
    painter.setOpacity(0.85);
    painter.drawPolygon(outline << area().bottomRight());
    painter.setOpacity(1);
    painter.setPen(QPen(palette().text(), 1.3));
    for (const TransferPoint& point : points_) {
        painter.setBrush(point.colour);
        painter.drawEllipse(positionOf(point), 4.5, 4.5);
    }
}

void TransferEditor::mousePressEvent(QMouseEvent* event) {
    gripped_ = pointAt(event->position());
    QList<TransferPoint> points = points_;
    if (event->button() == Qt::RightButton) {
        if (gripped_ >= 0 && points.size() > 2) points.removeAt(gripped_);
        gripped_ = -1;
        edited(points);
    } else if (gripped_ < 0) {
        const double at = std::clamp((event->position().x() - area().left()) / area().width(), 0.0, 1.0);
        gripped_ = std::ranges::upper_bound(points, at, {}, &TransferPoint::at) - points.begin();
        points_.insert(gripped_, transferAt(points, at));
        mouseMoveEvent(event);
    }
}

void TransferEditor::mouseMoveEvent(QMouseEvent* event) {
    if (gripped_ < 0 || gripped_ >= points_.size()) return;
    QList<TransferPoint> points = points_;
    const double least = gripped_ > 0 ? points[gripped_ - 1].at : 0, most = points.value(gripped_ + 1, {1}).at;
    const QPointF from = event->position() - area().bottomLeft();
    points[gripped_].at = std::clamp(from.x() / area().width(), least, most);
    points[gripped_].opacity = std::pow(std::clamp(-from.y() / area().height(), 0.0, 1.0), 2);
    edited(points);
}

void TransferEditor::mouseDoubleClickEvent(QMouseEvent* event) {
    gripped_ = -1;
    const qsizetype at = pointAt(event->position());
    if (at < 0) return;
    auto* dialog = new QColorDialog(points_[at].colour, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QColorDialog::colorSelected, this, [this, at, points = points_](const QColor& colour) mutable {
        points[at].colour = colour;
        edited(points);
    });
    dialog->open();
}

}  // namespace tomodesk::gui
