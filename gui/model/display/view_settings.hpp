// How the user looks at the job and the results. None of it changes a result.
#pragma once

#include <QLineF>
#include <QSize>
#include <map>
#include <memory>
#include <optional>

#include "gui/model/display/colours.hpp"
#include "gui/model/loaded_scan.hpp"

namespace tomodesk::gui {

enum class Page {
    start,
    scan,
    geometry,
    align,
    correct,
    reconstruct,
    inspect,
    shape,
    segment,
    analyze,
    measure,
    exporting,
    queue
};

/// Where the fields of a step's options are.
Page pageOf(Step step);

/// What a view can show. The first three are the planes across x, y and z.
enum class Pane {
    yz,
    xz,
    xy,
    oblique,
    candidate,   ///< of a sweep of centers
    slab,        ///< around the crosshair, by the job's own algorithm
    besideSlab,  ///< the same pixels by FBP
    reference,   ///< the slice to compare with: before a correction, or of another result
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
enum class Tool { point, contrast, move, line, angle, circle, box, region, turn, flatLevel, airPatch };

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

/// What is shown in color over a volume.
enum class Overlay { none, material, pores, particles, thickness };

/// A line, or the diagonal of a box, in the points of a pane's image. It stays there from slice to slice.
struct Probe {
    Pane pane;
    QLineF span;

    bool operator==(const Probe&) const = default;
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
    /// The Align step shows the slice without and with the motion and the detector's place that were found.
    bool comparesFit = false;
    /// The user wants the slab, and the job's algorithm has one.
    bool wantsSlab = true, hasSlab = false;

    /// Default: the middle.
    std::optional<Vec3> crosshair;
    double azimuth = 0, slope = 45;

    FrameKind frameKind = FrameKind::projection;
    Index frame = 0;
    std::optional<Index> row;
    bool corrected = false;

    Tool tool = Tool::point;
    std::optional<Probe> line, box;
    bool snap = true;
    Overlay overlay = Overlay::none;
    /// A dragged limit is a cylinder; and the chart is of the porosity by slice, not of the sizes.
    bool roundLimit = false, chartsProfile = false;
    bool guides = true, smooth = true;
    int colourMap = 0;
    /// A scale without one follows its images.
    std::map<Scale, Interval> windows;
    /// By `leaderOf`.
    std::map<Pane, Camera> cameras;
    Rendering rendering;
    /// With no pane, a figure has all that are on screen.
    QSize figureSize{2000, 1500};
    std::optional<Pane> figurePane;

    int moreIterations = 10;
    bool writeWhenDone = false;

    /// The views that are on screen, the main one first.
    QList<Pane> panes() const;
    /// The same, whether or not one is maximized.
    QList<Pane> allPanes() const;
    /// The pane whose camera and plane `pane` shares; often itself.
    Pane leaderOf(Pane pane) const;
    /// The pane that it steps through slices or views with.
    Pane steppedWith(Pane pane) const;
    bool operator==(const ViewSettings&) const = default;
};

}  // namespace tomodesk::gui
