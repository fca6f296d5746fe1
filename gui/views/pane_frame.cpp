#include "gui/views/pane_frame.hpp"

namespace tomodesk::gui {
namespace {

QString titleOf(const Workbench& workbench, Pane pane) {
    const ViewSettings& view = workbench.panes().view();
    const bool compared = view.allPanes().contains(Pane::reference) && (pane == Pane::reference || isOrthogonal(pane));
    if (pane == Pane::slab && workbench.scan()) return methodName(workbench.scan()->resolved);
    if (compared && view.page <= Page::correct) return pane == Pane::reference ? "Before" : "After";
    if (const int id = pane == Pane::reference ? view.compared : view.shown; compared)
        return id == 0 ? "Live" : QString("Volume %1").arg(id);
    if (pane == Pane::projection && view.frameKind != FrameKind::projection)
        return view.frameKind == FrameKind::flat ? "Flat field" : "Dark field";
    return paneName(pane);
}

QString viewText(const LoadedScan& scan, Index view) {
    const auto& circular = scan.resolved.circular;
    const bool hasAngle = circular && view < std::ssize(circular->angles);
    return QString("view %1").arg(view) + (hasAngle ? ", " + numberText(circular->angles[view]) + "°" : "");
}

QString placeOf(const Workbench& workbench, Pane pane) {
    const ViewSettings& view = workbench.panes().view();
    const auto [index, count] = workbench.panes().place(pane);
    const Request& request = workbench.panes().gallery().entry(pane).request;
    if (pane == Pane::opposite && request.kind == Request::Kind::opposite)
        return QString("view %1 orange, %2 blue").arg(request.index).arg(request.other);
    if (count == 0) return {};
    if (pane == Pane::candidate) return "center " + numberText(view.sweep.value_or(Sweep()).center(index), 7);
    pane = view.steppedWith(pane);
    if (const int axis = static_cast<int>(pane); isOrthogonal(pane)) {
        const Grid grid = *workbench.panes().shownGrid();
        const double mm = dot(workbench.panes().crosshair(), grid.axes[axis]);
        return QString("%1 = %2 mm")
            .arg(QChar("xyz"[axis]), numberText(std::abs(mm) < 1e-6 * grid.voxel[axis] ? 0 : mm));
    }
    if (pane == Pane::projection && view.frameKind == FrameKind::projection) return viewText(*workbench.scan(), index);
    if (pane == Pane::sinogram) return QString("row %1").arg(index);
    if (pane == Pane::measured) return QString("view %1").arg(index);
    return QString("%1 of %2").arg(index + 1).arg(count);
}

}  // namespace

QString paneName(Pane pane) {
    static const QStringList names{"YZ",       "XZ",          "XY",         "Oblique",    "Sweep",    "Slab",
                                   "FBP",      "Reference",   "Difference", "Projection", "Sinogram", "Opposite views",
                                   "Measured", "Reprojected", "Difference", "Scanner",    "3D"};
    return names[static_cast<int>(pane)];
}

PaneFrame::PaneFrame(Workbench& workbench, QWidget* view, QWidget* parent)
    : QWidget(parent),
      workbench_(workbench),
      title_(plainLabel()),
      place_(plainLabel({}, QPalette::PlaceholderText)),
      notice_(plainLabel()),
      slider_(new QSlider(Qt::Horizontal)),
      maximise_(new QToolButton),
      view_(view) {
    hide();
    // Equal panes stay equal, whatever their titles.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    title_->setFont(scaledFont(font(), 1, true));
    place_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    maximise_->setAutoRaise(true);
    maximise_->setIconSize({14, 14});
    notice_->setAlignment(Qt::AlignCenter);
    notice_->setWordWrap(true);
    notice_->setStyleSheet("color: #aab0ba; background: #121418; padding: 20px");
    notice_->hide();

    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(10, 1, 1, 1);
    bar->setSpacing(8);
    bar->addWidget(title_);
    bar->addWidget(slider_, 100);
    bar->addStretch(1);
    bar->addWidget(place_);
    bar->addWidget(maximise_);
    auto* layout = tightLayout<QGridLayout>(this);
    layout->setSpacing(0);
    layout->addLayout(bar, 0, 0);
    layout->addWidget(view, 1, 0);
    layout->addWidget(notice_, 1, 0);
    layout->setRowStretch(1, 1);

    connect(slider_, &QSlider::valueChanged, this, [this](int index) { workbench_.panes().moveTo(pane_, index); });
    connect(maximise_, &QToolButton::clicked, this, [this] {
        workbench_.panes().setView(&ViewSettings::maximised,
                                   workbench_.panes().view().maximised == pane_ ? std::nullopt : std::optional(pane_));
    });
    connect(qApp, &QApplication::focusChanged, this, [this](const QWidget* from, const QWidget* to) {
        if (from == view_ || to == view_) update(0, 0, width(), view_->y());
    });
    follow(workbench, this, [this] { refresh(); });
}

void PaneFrame::setPane(Pane pane) {
    pane_ = pane;
    view_->setAccessibleName(paneName(pane));
    slider_->setAccessibleName(paneName(pane) + " position");
    refresh();
    update();
}

void PaneFrame::setNotice(const QString& text) {
    notice_->setText(text);
    notice_->setVisible(!text.isEmpty());
}

void PaneFrame::refresh() {
    title_->setText(titleOf(workbench_, pane_));
    const auto [index, count] = workbench_.panes().place(pane_);
    place_->setText(placeOf(workbench_, pane_));
    // Wide enough for most texts, so that the slider holds still under the pointer.
    place_->setMinimumWidth(
        count > 1 ? std::max(fontMetrics().horizontalAdvance("view 888, 188.8°"), place_->sizeHint().width()) : 0);
    const QSignalBlocker quiet(slider_);
    slider_->setVisible(count > 1);
    slider_->setRange(0, static_cast<int>(count - 1));
    slider_->setValue(static_cast<int>(index));
    const bool maximised = workbench_.panes().view().maximised == pane_;
    const QString text = maximised ? "Show all views" : "Show only this view";
    if (maximise_->text() == text) return;
    maximise_->setText(text);
    maximise_->setToolTip(text);
    maximise_->setIcon(symbol(maximised ? "restore" : "maximise"));
}

void PaneFrame::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(0, 0, width(), view_->y(), palette().alternateBase());
    if (view_->hasFocus()) painter.fillRect(0, view_->y() - 2, width(), 2, palette().highlight());
    painter.fillRect(0, 0, 4, view_->y(), planeColour(workbench_.panes().view().steppedWith(pane_)));
}

}  // namespace tomodesk::gui
