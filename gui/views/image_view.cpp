// What an image view shows. What the mouse does there is in image_view_input.cpp.
#include "gui/views/image_view.hpp"

#include "gui/views/canvas.hpp"
#include "gui/views/image_overlay.hpp"

namespace tomodesk::gui {

/// Above the canvas, so that a mark that moves costs no rendering.
class ImageView::Overlay : public QWidget {
public:
    explicit Overlay(ImageView* view) : QWidget(view), view_(view) { setAttribute(Qt::WA_TransparentForMouseEvents); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        view_->paintOverlay(painter);
    }

private:
    ImageView* view_;
};

ImageView::ImageView(Workbench& workbench)
    : workbench_(workbench), canvas_(new ImageCanvas(this)), overlay_(new Overlay(this)) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    follow(workbench, this, [this] { refresh(); });
}

void ImageView::setPane(Pane pane) {
    if (std::exchange(pane_, pane) == pane) return;
    drag_ = {};
    band_.reset();
    refresh();
}

void ImageView::resizeEvent(QResizeEvent* /*event*/) {
    canvas_->setGeometry(rect());
    overlay_->setGeometry(rect());
    refresh();
}

Camera ImageView::camera() const {
    const ViewSettings& view = workbench_.panes().view();
    const auto found = view.cameras.find(view.leaderOf(pane_));
    return found == view.cameras.end() ? Camera() : found->second;
}

QTransform ImageView::pointToWidget() const {
    ImagePointer image = workbench_.panes().image(workbench_.panes().view().leaderOf(pane_));
    if (!image) image = workbench_.panes().image(pane_);
    if (!image) return {};
    constexpr double filled = 0.96;
    const QRectF frame = image->frame();
    const auto [zoom, shift] = camera();
    double across = zoom * filled * width() / frame.width(), along = zoom * filled * height() / frame.height();
    if (!isStretched(*image, pane_)) across = along = std::min(across, along);
    along *= heightening(*image, pane_);
    const QPointF middle = frame.center() + QPointF(shift.x() * frame.width(), shift.y() * frame.height());
    return QTransform::fromTranslate(width() / 2.0, height() / 2.0)
        .scale(across, image->inSpace ? -along : along)
        .translate(-middle.x(), -middle.y());
}

void ImageView::refresh() {
    const ViewSettings& view = workbench_.panes().view();
    const Scale scale = scaleOf(pane_);
    ImageCanvas::Content content{.colours = colourMaps().front()};
    if (const ImagePointer image = workbench_.panes().image(pane_))
        content = {image->values, image->indexToPoint() * pointToWidget(), workbench_.panes().window(scale),
                   scale == Scale::differences ? signedColourMap() : colourMaps()[view.colourMap],
                   view.smooth && !isStretched(*image, pane_) && heightening(*image, pane_) == 1};
    canvas_->present(content);
    overlay_->update();
}

QString ImageView::readout() const {
    const ImagePointer image = workbench_.panes().image(pane_);
    if (!image || !pointer_) return {};
    const QPointF point = pointAt(*pointer_);
    const std::optional<float> value = image->valueAt(point);
    if (!value) return {};
    const QString valueText = (numberText(*value) + " " + image->unit).trimmed();
    if (!image->inSpace)
        return QString("%1 %2, %3 %4:  %5")
            .arg(image->across)
            .arg(qRound(point.x()))
            .arg(image->along)
            .arg(qRound(point.y()))
            .arg(valueText);
    const Vec3 at = image->positionOf(point);
    const int decimals = std::clamp(static_cast<int>(std::ceil(-std::log10(image->grid.voxel.x) + 0.3)), 0, 9);
    const auto text = [&](double mm) { return QString::number(mm, 'f', decimals); };
    return QString("(%1, %2, %3) mm:  %4").arg(text(at.x), text(at.y), text(at.z), valueText);
}

QString ImageView::stateText() const {
    using State = Gallery::Entry::State;
    const Gallery::Entry& entry = workbench_.panes().gallery().entry(pane_);
    const bool live = entry.request.kind == Request::Kind::live;
    if (scaleOf(pane_) == Scale::differences) {
        const Interval window = workbench_.panes().window(Scale::differences);
        return QString("blue %1, orange %2").arg(numberText(window.low, 2), numberText(window.high, 2));
    }
    if (entry.request.kind == Request::Kind::solved) return entry.state == State::done ? "Live" : "Iterating…";
    if (entry.state == State::quick) return "Binned, refining…";
    const bool onDisk = entry.request.result && !entry.request.result->volume.values.inHostMemory();
    if (entry.state == State::waiting && (live || onDisk || entry.request.kind == Request::Kind::sinogram))
        return "Updating…";
    return live ? &workbench_.scan()->resolved.method() != &methods().front() ? "Live (FBP)" : "Live" : "";
}

void ImageView::paintOverlay(QPainter& painter) {
    const ImagePointer image = workbench_.panes().image(pane_);
    if (!image) {
        const Gallery::Entry& entry = workbench_.panes().gallery().entry(pane_);
        return paintNotice(painter, rect(), entry.state == Gallery::Entry::State::waiting ? "Working…" : entry.note);
    }
    const std::tuple wanted(image, workbench_.panes().tint(pane_), Raster{pointToWidget(), size()});
    if (std::exchange(tintedFrom_, wanted) != wanted)
        tinted_ = paintTint(*image, std::get<Tint>(wanted), std::get<Raster>(wanted));
    painter.drawImage(0, 0, tinted_);
    paintMarks(painter, rect(), workbench_, pane_, *image, pointToWidget());
    if (const std::optional<ColourBar> bar = layerBar(workbench_);
        bar && pane_ == workbench_.panes().view().panes().value(0)) {
        const QRectF corner(width() - 84, 4, 80, std::min(height() - 56, 240));
        painter.fillRect(corner, QColor(14, 16, 20, 185));
        paintColourBar(painter, corner, *bar);
    }
    if (band_) {
        painter.setPen(QPen(gridColour, 1.5, Qt::DashLine));
        painter.setBrush(QColor(gridColour.red(), gridColour.green(), gridColour.blue(), 40));
        painter.drawRect(*band_);
    }
    if (const Tool tool = workbench_.panes().view().tool; picksAir(tool))
        paintCaption(painter, rect(), Qt::AlignHCenter | Qt::AlignBottom,
                     QString(tool == Tool::flatLevel ? "Drag a box over air" : "Drag a box that is air in every view") +
                         ", or click to cancel",
                     axisColour);
    const QString under = readout();
    if (under.isEmpty()) paintCaption(painter, rect(), Qt::AlignRight | Qt::AlignTop, stateText(), axisColour);
    paintCaption(painter, rect(), Qt::AlignLeft | Qt::AlignTop, under, captionColour);
}

}  // namespace tomodesk::gui
