// How the user looks at the job and the results. None of it changes a result.
#pragma once

#include <QLineF>
#include <map>
#include <memory>
#include <optional>

#include "gui/model/display/colours.hpp"
#include "gui/model/loaded_scan.hpp"

namespace tomodesk::gui {

enum class Page { start, scan, geometry, align, correct, reconstruct, inspect, exporting };

/// Where the fields of a step's options are.
Page pageOf(Step step);

/// What a view can show. The first three are the planes across x, y and z.
enum class Pane {
    yz,
    xz,
    xy,
    oblique,
    candidate,  ///< of a sweep of centers
    reference,  ///< the slice to compare with: before a correction, or of another result
    difference,
    projection,
    sinogram,
    opposite,
    measured,
    reprojected,
    mismatch,
    scanner,
    rendering
};

constexpr bool isOrthogonal(Pane pane) {
    return pane <= Pane::xy;
}

/// The views of Page::inspect.
enum class Arrangement { slices, oblique, compare, reprojection };

/// What the left button does in a flat view. The last two last for one drag over the air in a projection.
enum class Tool { point, contrast, move, line, box, region, flatLevel, airPatch };

constexpr bool picksAir(Tool tool) {
    return tool >= Tool::flatLevel;
}

/// Panes of one kind share a window.
enum class Scale { slices, frames, lineIntegrals, differences };

Scale scaleOf(Pane pane);

struct Camera {
    double zoom = 1;
    /// Of the view's middle from the image's, in widths and heights of the image.
    QPointF shift;

    bool operator==(const Camera&) const = default;
};

/// A line, or the diagonal of a box, in the points of a pane's image.
struct Measurement {
    Pane pane;
    QLineF span;

    bool operator==(const Measurement&) const = default;
};

/// Evenly spaced centers to choose from.
struct Sweep {
    static constexpr int eachSide = 5, count = 2 * eachSide + 1;

    double middle = 0, step = 1;
    int index = eachSide;

    double center(int at) const { return middle + (at - eachSide) * step; }
    bool operator==(const Sweep&) const = default;
};

struct ViewSettings {
    Page page = Page::start;
    Arrangement arrangement = Arrangement::slices;
    std::optional<Pane> maximised;

    /// Ids of results; 0 is the live reconstruction.
    int shown = 0, compared = 0;
    /// The plane of a comparison.
    Pane comparedPlane = Pane::xy;
    /// The job as it was before the corrections that are being tried.
    std::shared_ptr<const LoadedScan> before;
    std::optional<Sweep> sweep;
    double sweepStep = 1;

    /// Default: the middle.
    std::optional<Vec3> crosshair;
    double azimuth = 0, slope = 45;

    FrameKind frameKind = FrameKind::projection;
    Index frame = 0;
    std::optional<Index> row;
    bool corrected = false;

    Tool tool = Tool::point;
    std::optional<Measurement> line, box;
    bool guides = true, smooth = true;
    int colourMap = 0;
    /// A scale without one follows its images.
    std::map<Scale, Interval> windows;
    /// By `leaderOf`.
    std::map<Pane, Camera> cameras;
    Rendering rendering;

    int moreIterations = 10;
    bool writeWhenDone = false;

    /// The views that are on screen, the main one first.
    QList<Pane> panes() const;
    /// The same, whether or not one is maximized.
    QList<Pane> allPanes() const;
    /// The pane whose camera and plane `pane` shares; often itself.
    Pane leaderOf(Pane pane) const;
    bool operator==(const ViewSettings&) const = default;
};

}  // namespace tomodesk::gui
