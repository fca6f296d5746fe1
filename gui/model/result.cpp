#include "gui/model/result.hpp"

#include "gui/model/text.hpp"

namespace tomodesk::gui {

QString Result::title() const {
    QString text = QString("%1: %2").arg(QString::number(id), name);
    if (!residuals.empty())
        text += QString(", %1 iteration%2").arg(residuals.size()).arg(residuals.size() == 1 ? "" : "s");
    return text + (state == State::running ? " (running)" : state == State::stopped ? " (stopped)" : "");
}

QString methodName(const ResolvedJob& job) {
    if (job.iterative()) return qt(job.choice("algorithm")).toUpper();
    const QString name = job.geometry.beam == Beam::cone ? "FDK" : "FBP";
    const std::optional<std::string> filter = job.get<std::string>("filter");
    return filter ? name + ", " + qt(*filter) : name;
}

}  // namespace tomodesk::gui
