// What the window makes of the engine's search of a scan.
#pragma once

#include <QString>

#include "engine/run/opener.hpp"
#include "gui/model/loaded_scan.hpp"

namespace tomodesk::gui {

/// What stands in while the search runs: the job with what was last found. Reads no frames.
ResolvedJob withEarlierFinds(Opener& opener, const Job& job, const ResolvedJob& earlier);

/// If the search fails or is stopped, that is one of the job's errors.
ResolvedJob withFinds(Opener& opener, const Job& job, Progress& progress);

/// The job that leaves its center and tilt to the data, and insists on a center.
Job seekingAxis(Job job, const ResolvedJob& resolved);
/// The same for the central row and the slant too.
Job seekingGeometry(Job job, const ResolvedJob& resolved);
/// The settled job without the motion, the central row and the slant that were found.
Job beforeFitting(const LoadedScan& scan);
/// The job with numbers for the geometry that it leaves to a search or to a scan of beads.
Job withFoundGeometry(Job job, const ResolvedJob& resolved);

/// The job with a finding's remedy, and the text of the button that applies it.
Job withRemedy(Job job, const Finding& finding);
QString remedyText(const Finding& finding);

/// Such as "Center: 295.98 ± 0.05 pixels".
QString describe(const FoundValue& found);
/// The geometry, the motion and the direction in use, as far as the data gave them, a line each.
QString describeAxis(const ResolvedJob& job);

}  // namespace tomodesk::gui
