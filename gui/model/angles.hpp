// A scan's angles in words, and the usual ways to spread its views.
#pragma once

#include <QList>
#include <QString>

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk::gui {

struct Spread {
    /// Such as "Full turn: 0° to 357° in steps of 3°".
    QString name;
    /// For the option `angles`, in the job's `angle-unit`.
    QString value;
};

/// Over a full and a half turn, without and with a view at the end. None for a single view.
QList<Spread> usualSpreads(const ResolvedJob& job);

/// Such as "from 0° to 357°"; empty if the job has no angles.
QString describeAngles(const ResolvedJob& job);

}  // namespace tomodesk::gui
