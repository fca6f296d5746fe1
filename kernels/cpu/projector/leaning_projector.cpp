#include "kernels/cpu/projector/leaning_projector.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/cpu/projector/bundles.hpp"
#include "kernels/cpu/tasks.hpp"
#include "kernels/shared/point_projection.hpp"

namespace tomodesk::cpu {
namespace {

/// With the margin in which a ray still touches the outermost voxels.
std::array<Vec3f, 8> cornersOf(const Box& box) {
    const auto end = [](Range range, int far) { return static_cast<float>(far != 0 ? range.end : range.begin - 1); };
    std::array<Vec3f, 8> corners;
    for (int k = 0; k < 8; ++k) corners[k] = {end(box.columns, k & 1), end(box.rows, k & 2), end(box.planes, k & 4)};
    return corners;
}

/// From one row's ray to the next, within an upright plane across the middle ray, near the grid.
Vec3f rowStepOf(const RayView& view) {
    const Vec3f along = view.direction.middle, level{along.x, along.y, 0}, step = view.origin.perRow;
    return step - along * (dot(step, level) / dot(along, level));
}

/// Whether no ray can advance fastest along z. Both sides of the test are linear, so the corners decide.
bool isShallow(const RayView& view, Shape stack) {
    const Vec3f level{view.direction.middle.x, view.direction.middle.y, 0};
    for (const Index row : {Index{0}, stack.rows - 1})
        for (const Index column : {Index{0}, stack.columns - 1}) {
            const Vec3f ray = rayThrough(view, stack, column, row).direction;
            if (!(std::abs(ray.z) * (std::abs(level.x) + std::abs(level.y)) < dot(ray, level))) return false;
        }
    return true;
}

bool suits(const RayView& view, const ProjectorLayout& layout) {
    if (view.radiansPerColumn != 0 || !isShallow(view, layout.stack)) return false;
    // Else bundles would be too small to pay.
    const Vec3f step = rowStepOf(view);
    if (std::hypot(step.x, step.y) > 0.3f || std::abs(step.z) < 0.1f || std::abs(step.z) > 3) return false;
    const auto shadows = PointProjection::of(view, layout.stack);
    const Box whole{{0, layout.volume.columns}, {0, layout.volume.rows}, {0, layout.volume.planes}};
    return shadows && shadows->pixelsOver(cornersOf(whole), layout.stack);
}

class LeaningProjector {
public:
    LeaningProjector(const ProjectorTask& task, const Block& volume, const Block& stack, Progress& progress)
        : task_(task), volume_(volume), stack_(stack), progress_(progress) {
        const Index planes = volume.shape.planes;
        boxes_ =
            boxesOf(volume.shape, {0, planes}, BorderedBox::side, ceilDiv(planes, ceilDiv(planes, BorderedBox::depth)));
        for (const RayView& view : task.views) shadows_.push_back(PointProjection::of(view, stack.shape).value());
    }

    /// A thread owns some pixels and takes every box in turn, so the order of each sum is fixed.
    void project() const {
        constexpr Index viewsEach = 16, leastTasks = 32, leastRows = 32;
        const auto groups = Range{0, stack_.shape.planes}.split(viewsEach);
        const auto bands = Range{0, stack_.shape.rows}.split(
            greater(ceilDiv(stack_.shape.rows * std::ssize(groups), leastTasks), leastRows));
        forEachTask(std::ssize(groups) * std::ssize(bands), progress_, [&](Index task) {
            const Range views = groups[task / std::ssize(bands)], band = bands[task % std::ssize(bands)];
            for (const Box& box : boxes_)
                follow(box, views, band, false, [&](const Lines& lines) { copyToLines(volume_, box, lines); });
        });
    }

    void backproject() const {
        forEachTask(std::ssize(boxes_), progress_, [&](Index task) {
            const auto voxels =
                follow(boxes_[task], {0, stack_.shape.planes}, {0, stack_.shape.rows}, true, [](auto) {});
            if (voxels) addFromLines(voxels->lines(), boxes_[task], volume_);
        });
    }

private:
    /// The box is set aside and filled only once a ray meets it.
    template <class Fill>
    std::optional<BorderedBox> follow(const Box& box, Range views, Range band, bool transposed, Fill fill) const {
        const auto corners = cornersOf(box);
        std::optional<BorderedBox> voxels;
        for (Index index = views.begin; index < views.end; ++index) {
            const PixelWindow shaded = shadows_[index].pixelsOver(corners, stack_.shape).value();
            const Range columns{shaded.column, shaded.column + shaded.columns};
            const Range rows = band.within({shaded.row, shaded.row + shaded.rows});
            if (columns.size() <= 0 || rows.size() <= 0) continue;
            progress_.checkpoint();
            if (!voxels) fill(voxels.emplace(box).lines());
            const RayView& view = task_.views[index];
            followBundles(
                {task_.layout, view, rowStepOf(view).z > 0 ? 1 : -1, columns, rows, stack_.row(index, 0), *voxels},
                transposed);
        }
        return voxels;
    }

    const ProjectorTask& task_;
    const Block &volume_, &stack_;
    Progress& progress_;
    std::vector<Box> boxes_;
    std::vector<PointProjection> shadows_;
};

}  // namespace

bool suitsLeaningProjector(const ProjectorTask& task) {
    constexpr Index fewest = 4;
    return lesser(task.layout.stack.rows, task.layout.volume.planes) >= fewest &&
           std::ranges::all_of(task.views, [&](const RayView& view) { return suits(view, task.layout); });
}

void runLeaningProjector(Pass pass, const ProjectorTask& task, const Block& volume, const Block& stack,
                         Progress& progress) {
    const LeaningProjector projector(task, volume, stack, progress);
    pass == Pass::forward ? projector.project() : projector.backproject();
}

}  // namespace tomodesk::cpu
