#include "gui/model/angles.hpp"

#include <QtMath>

#include "gui/model/text.hpp"

namespace tomodesk::gui {

QList<Spread> usualSpreads(const ResolvedJob& job) {
    QList<Spread> spreads;
    const Index views = job.frames.planes;
    if (views < 2) return spreads;
    const bool radians = job.get(keys::angleUnit) == "rad";
    for (const auto& [name, arc] : {std::pair("Full turn", 360.0), std::pair("Half turn", 180.0)})
        for (const Index steps : {views, views - 1}) {
            const double step = arc / steps;
            spreads.append({QString("%1%2: 0° to %3° in steps of %4°")
                                .arg(name, steps == views ? "" : " with both ends", numberText(step * (views - 1), 6),
                                     numberText(step)),
                            "0:" + numberText(radians ? qDegreesToRadians(step) : step, 8)});
        }
    return spreads;
}

QString describeAngles(const ResolvedJob& job) {
    if (!job.circular || job.circular->angles.empty()) return {};
    const std::vector<double>& angles = job.circular->angles;
    return QString("from %1° to %2°").arg(numberText(angles.front(), 6), numberText(angles.back(), 6));
}

}  // namespace tomodesk::gui
