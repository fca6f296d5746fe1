// The slider of a time series.
#include "gui/panels/surround.hpp"

namespace tomodesk::gui {
namespace {

/// That of the volume that is shown, or else the job's.
int timeInView(const Workbench& workbench) {
    const ResultPointer result = workbench.panes().shownResult();
    const Job& job = result && result->scan ? result->scan->job : workbench.document().job();
    return static_cast<int>(job.get(keys::time).value_or(0));
}

}  // namespace

QWidget* makeTimeSlider(Workbench& workbench) {
    // The holder is always visible, so that it hears of changes.
    auto* holder = new QWidget;
    auto* bar = new QWidget;
    tightLayout<QHBoxLayout>(holder)->addWidget(bar);
    QLabel *title = plainLabel("Time"), *place = plainLabel({}, QPalette::PlaceholderText);
    title->setFont(scaledFont(bar->font(), 1, true));
    place->setMinimumWidth(bar->fontMetrics().horizontalAdvance("8888 of 0 to 8888"));
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setAccessibleName("Time");
    slider->setPageStep(1);
    auto* all = new QPushButton("Reconstruct all times");
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(10, 2, 6, 4);
    layout->setSpacing(8);
    layout->addWidget(title);
    layout->addWidget(slider, 1);
    layout->addWidget(place);
    layout->addWidget(all);

    const auto gesture = std::make_shared<JobDocument::Gesture>();
    QObject::connect(slider, &QSlider::sliderPressed, bar,
                     [gesture, &workbench] { *gesture = workbench.document().beginGesture(); });
    QObject::connect(slider, &QSlider::valueChanged, bar, [=, &workbench](int time) {
        workbench.showTime(time, slider->isSliderDown() ? *gesture : JobDocument::single);
    });
    QObject::connect(all, &QPushButton::clicked, &workbench, &Workbench::reconstructAllTimes);
    follow(workbench, holder, [=, &workbench] {
        const int times = workbench.scan() ? static_cast<int>(workbench.scan()->resolved.times) : 1;
        bar->setVisible(times > 1);
        const QSignalBlocker quiet(slider);
        slider->setRange(0, times - 1);
        slider->setValue(timeInView(workbench));
        place->setText(QString("%1 of 0 to %2").arg(slider->value()).arg(times - 1));
        all->setEnabled(times > 1 && workbench.obstacle().isEmpty());
    });
    return holder;
}

}  // namespace tomodesk::gui
