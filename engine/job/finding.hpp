// What a look at a scan's frames has shown.
#pragma once

#include <optional>
#include <string>

#include "engine/job/job.hpp"

namespace tomodesk {

/// A value that the data gave for an option.
struct FoundValue {
    OptionId option;
    Value value;
    /// About one standard deviation, in the option's unit.
    std::optional<double> uncertainty;
    /// What showed it, as a clause.
    std::string evidence;
    /// It is the value that the option had anyway, whose origin stands.
    bool confirms = false;
};

/// Something about a scan that harms its volume, or would have.
struct Finding {
    /// Such as "saturation"; docs/reference/health.md lists them.
    std::string kind;
    /// Sentences: what is wrong, and what to do about it.
    std::string problem, advice;
    /// The option that may help, if there is one.
    OptionId option;
    /// A view that shows it, counted among all of the scan's; -1 if there is none in particular.
    Index view = -1;
    /// Values that mend it, if there are any. The word "default" takes an option out of the job.
    std::map<OptionId, std::string> remedy;
    /// A found value has mended it already.
    bool mended = false;

    std::string text() const { return advice.empty() ? problem : problem + " " + advice; }
};

}  // namespace tomodesk
