#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/geometry/geometry.hpp"
#include "engine/operator/orbit.hpp"
#include "engine/operator/reshaping.hpp"
#include "kernels/base/progress.hpp"
#include "kernels/shared/fbp.hpp"

namespace tomodesk {

struct Sweep;
struct Tiers;

/// Voxels that are to hold the mean over their size. In mm.
struct LargeVoxels {
    double width = 0, height = 0;
    /// The z of any slice.
    double level = 0;

    bool operator==(const LargeVoxels&) const = default;
};

struct FilterSettings {
    /// One of `filterWindowNames`. It multiplies the ramp.
    std::string window = "ram-lak";
    /// The window ends at this share of the Nyquist frequency, in (0, 1]; higher frequencies are removed.
    double cutoff = 1;
    /// For "tukey", "gaussian" and "kaiser" alone; `defaultWindowParameter` if not given.
    std::optional<double> parameter;
    /// A user's own window, in place of a named one: at least two gains that multiply the ramp, evenly spaced from
    /// frequency 0 to the cut-off.
    std::vector<double> gains;
    /// For samples wider than the detector: each row's end values fade to zero over this share of its width, in [0, 1].
    double edgePadding = 0;
    /// Leaves zeros outside the field of view, in place of computing what only some views saw.
    bool skipsOutside = false;
    /// Back-projects whole volumes by the Fourier method.
    bool fourier = false;
    /// A wide sample's rows are continued, unless there is `edgePadding`. Where a sample goes on above or below the
    /// rows, the outermost one stands in for those that are missing.
    SampleExtent extent;
    LargeVoxels voxels;
    /// Of scans at several heights whose views follow each other: the first view of each but the first scan.
    std::vector<Index> joints;

    bool operator==(const FilterSettings&) const = default;
};

/// The 17 windows; "ram-lak" is first.
std::vector<std::string> filterWindowNames();
/// Nothing if the window takes no parameter.
std::optional<double> defaultWindowParameter(const std::string& window);

/// All that filtered back-projection needs to know about a scan, for any grid. Each measured view is reshaped,
/// weighted and resampled onto a flat, upright detector; its rows are filtered; and `upright` is back-projected.
struct FbpPlan {
    Shape measured;
    /// The same views on a detector whose rows are level. It is wider than the measured one if that is offset,
    /// cylindrical or continued. It is vertical, unless the measured one leans far back, as in cone-beam laminography.
    Geometry upright;
    /// Its results are what the FilterTask takes as measured.
    Reshaping reshaping;
    /// The members of a FilterTask for the whole scan.
    FilterLayout layout;
    std::vector<FilterView> views;
    std::vector<float> columnWeights, response;
    /// In mm. Voxels further from the axis are zero.
    double radius = INFINITY;
    /// The grid must then suit a GriddingPlan. A FilteredScan pays it no heed.
    bool fourier = false;
    /// The views rise along a helix, so each sees a slab in rows of its own.
    bool rises = false;
    /// For a helix, or scans at several heights. All else but `measured` is then of one tier, and good only for
    /// forecasts; a FilteredScan can't take it.
    std::shared_ptr<const Tiers> tiers;
};

/// Warns of too little coverage. Throws InputError for settings out of range, and for a geometry that FBP can't handle,
/// naming an algorithm that can.
FbpPlan planFbp(const Geometry& geometry, const FilterSettings& settings, Progress& progress);

/// The same for one circle, or with a `sweep` for one tier of a helix.
FbpPlan planTurn(const Geometry& geometry, const Orbit& orbit, const FilterSettings& settings, const Sweep* sweep,
                 Progress& progress);

}  // namespace tomodesk
