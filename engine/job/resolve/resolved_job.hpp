#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/geometry/circular_scan.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/job/finding.hpp"

namespace tomodesk {

/// Where a value came from: the scan's file, an automatic search, the job, or the option table.
enum class Origin { file, found, typed, fallback };

/// "file", "found", "typed" or "default".
std::string_view originName(Origin origin);

struct Setting {
    Value value;
    Origin origin = Origin::fallback;
};

/// The part of the rotated frames that is used.
struct Selection {
    /// Whole numbers of bins.
    Range columns, rows;
    Index bin = 1;
    /// Ascending indices into the scan.
    std::vector<Index> views;

    /// Fewer rows than a bin, such as a sinogram's one, are kept as they are.
    Index rowBin() const { return rows.size() < bin ? 1 : bin; }
    Shape shape() const { return {columns.size() / bin, rows.size() / rowBin(), std::ssize(views)}; }
    bool operator==(const Selection&) const = default;
};

inline bool iterates(std::string_view algorithm) {
    return algorithm != "fbp" && algorithm != "fourier";
}

/// A job with what its scan's file says and the defaults filled in.
struct ResolvedJob {
    Command command = Command::reconstruct;
    /// Every option that has a value, such as the default `center`, `size` and `voxel-size` for this scan.
    std::map<std::string, Setting, std::less<>> settings;
    /// Why the job can't run, at most one for each option. Unless it is empty, `scanGeometry`, `geometry` and `grid`
    /// may be empty.
    std::vector<OptionError> errors;
    std::vector<std::string> warnings;
    /// What the search of the scan has shown so far. The findings are among the warnings too.
    std::vector<FoundValue> found;
    std::vector<Finding> findings;

    /// The scan after `rotate-images`, whole and unbinned. Geometry values refer to these frames.
    Shape frames;
    /// Such as "TIFF stack, uint16".
    std::string format;
    Index flatCount = 0, darkCount = 0;
    /// Absent with `vectors`. Of the whole frames and all views, as is `scanGeometry`.
    std::optional<CircularScan> circular;
    Geometry scanGeometry;
    Selection selection;
    /// Of the corrected projections: `scanGeometry` cut down to `selection`.
    Geometry geometry;
    Grid grid;

    /// Throws the first of `errors`.
    void check() const;
    /// Why the algorithm or the geometry can't honour this option; empty if it can. A form hides such an option.
    std::string whyUnavailable(const Option& option) const;

    /// Null if the option has no value.
    const Value* find(std::string_view name) const;
    /// Absent if the option has no value of this kind.
    template <class T>
    std::optional<T> get(std::string_view name) const {
        const T* value = std::get_if<T>(find(name));
        return value ? std::optional<T>(*value) : std::nullopt;
    }
    /// For options that have such a value.
    double number(std::string_view name) const { return get<double>(name).value(); }
    std::string choice(std::string_view name) const { return get<std::string>(name).value(); }
    /// False if the scan is to be taken literally.
    bool estimates() const { return get<std::string>("estimate") == "on"; }
    bool iterative() const { return iterates(get<std::string>("algorithm").value_or("fbp")); }
};

/// The job says `auto` for this option.
bool isAutomatic(const Job& job, std::string_view name);

/// `job` with values for all that `resolved` has found, and so with no `auto`.
Job settledJob(Job job, const ResolvedJob& resolved);

/// `job` without the options that its own choices rule out, such as `filter` once `algorithm` is sirt.
/// A form calls this as part of the edit that changes a choice.
Job withoutUnavailable(Job job);

}  // namespace tomodesk
