// What is found from the scan itself. docs/reference/estimates.md gives the rule and the methods.
#pragma once

#include <functional>

#include "engine/job/input/scan_source.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// The device of a job, within its memory limits.
using WorkspaceMaker = std::function<Workspace(const OpenedJob& job)>;

/// A job, as far as the estimators before this one have settled it. It has no errors.
struct Inquiry {
    /// As the user gave it.
    const Job& given;
    /// With what has been found, and as that opens.
    const Job& job;
    const OpenedJob& opened;
    /// For trying another reading of the scan.
    ScanOpener& opener;
    /// Opens the device, so only a search that reconstructs calls it.
    WorkspaceMaker workspaceFor;
    /// The axis lies across the frames and was left so. Typed values then can't be checked against the data.
    bool liesAcross = false;

    /// The user has left it to the file, the data or the default.
    bool leavesOpen(const Option& name) const { return !given.has(name) || isAutomatic(given, name); }
    /// The caller has put the frames on a GPU and placed them, so no pass over the views may bring them back.
    bool staysOnCard() const;
    /// The caller has computed line integrals in memory and given their geometry, which needs no check.
    bool placedByCaller() const;
    /// As `opened`, but with all the views of a time series.
    OpenedJob atAllTimes() const;
};

/// No values if the data can't decide, or call for none. A run warns of the findings.
struct Estimation {
    std::vector<FoundValue> values;
    std::vector<Finding> findings;
    Learned learned;
    /// The kinds of earlier findings that no longer hold.
    std::vector<std::string> resolves;
};

struct Estimator {
    /// Reads nothing. Unless it was asked for by name, it doesn't apply with `estimate` off.
    bool (*applies)(const Inquiry& inquiry);
    /// Its result is kept until such an option changes, or the scan.
    bool (*restsOn)(const Option& option) = [](const Option& option) { return option.is(shapesIntegrals); };
    /// It never gives a value for an option that was typed. Nobody hears the warnings of `progress`. Each Estimates has
    /// its own copy, which may keep what it has read.
    std::function<Estimation(const Inquiry& inquiry, Progress& progress)> estimate;
    const char* stage = "check";
};

/// A finding that `option` mends if it has this `value`, which may be "default".
Finding remediable(std::string kind, std::string problem, std::string advice, OptionId option, std::string value);

/// Up to `count` of `views`, at even steps from the first to the last.
std::vector<Index> spreadViews(const std::vector<Index>& views, Index count);

/// The views in use, by rising angle if the scan has angles.
std::vector<Index> viewsByAngle(const ResolvedJob& job);

/// A parallel beam with angles on both sides of 0 and short of 90 degrees, as in an electron microscope.
bool isTiltSeries(const ResolvedJob& job);

/// It changes what a search sees that reconstructs the whole field of view from uncorrected line integrals.
bool shapesVolume(const Option& option);

/// The job's line integrals in this framing, with the air's level but no correction that needs a pass over the scan.
Array sampleIntegrals(const OpenedJob& job, Framing framing, Progress& progress);

/// Those of all the columns, rows and views in use, unbinned, and read as they are needed.
Array unbinnedIntegrals(const OpenedJob& job, Progress& progress);

namespace estimator {
extern const Estimator beam, frameValues, badReferences, badViews, orientation, air, arc, axis, turns, detector,
    truncation, motion, cupping, metal, faults;
}  // namespace estimator

}  // namespace tomodesk
