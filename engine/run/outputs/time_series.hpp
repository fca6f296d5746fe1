// A job with `views-per-volume`, to a file for each time or to one of four dimensions.
#pragma once

#include "engine/run/outputs/whole_job.hpp"

namespace tomodesk {

/// Stands for a time's number in the name of an output.
inline constexpr std::string_view timeMark = "{time}";

/// It has `views-per-volume`. Throws OptionError if it has not, and an output's name is that of a series.
bool isSeries(const Job& job);

/// As runJob: the job's own `time`, or else all. The outcome is that of the last, but for its `series`.
Outcome runSeries(const Job& job, const FileRun& run, Runner& runner, Progress& progress);

}  // namespace tomodesk
