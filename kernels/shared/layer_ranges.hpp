// Which labels, planes, rows and columns a part of a LayeredTask touches. Each range may be a little too wide.
#pragma once

#include "kernels/shared/layers.hpp"

namespace tomodesk {

/// The groups of an axis, with only those of their views that are among `views`.
inline std::vector<ViewGroup> groupsWithin(const LayeredTask& task, int axis, Range views) {
    std::vector<ViewGroup> found;
    for (const ViewGroup& group : task.groups)
        if (const Range own = views.within({group.firstView, group.endView}); group.axis == axis && !own.empty())
            found.push_back(
                {axis, group.sourceQ, group.sourceZ, static_cast<int>(own.begin), static_cast<int>(own.end)});
    return found;
}

/// Calls visit(planes of the labels) at the faces of the first and the last of some layers, where they are extreme.
template <class Visit>
void forEachFace(const Layers& layers, const ViewGroup& group, Range some, Visit visit) {
    const float half = 0.5f * static_cast<float>(layers.thickness - 1);
    for (const Index layer : {some.begin, some.end - 1}) {
        const float middle = layers.middle(static_cast<int>(layer));
        for (const float q : {middle - half, middle + half}) visit(layers.planesOfLabels(group, middle, q));
    }
}

/// The same for the rows of the labels, in each view's outermost columns.
template <class Visit>
void forEachEdge(const LayeredTask& task, const ViewGroup& group, Range some, Visit visit) {
    const Layers layers = task.layers(group.axis);
    for (const LayeredView& view : task.viewsOf(group))
        for (const int column : {view.firstColumn, view.endColumn - 1}) {
            const RaySheet sheet(view, static_cast<float>(column));
            for (const Index layer : {some.begin, some.end - 1})
                visit(sheet.rowsOfLabels(view, layers, layers.middle(static_cast<int>(layer))));
        }
}

/// The labels that touch both the grid and the detector.
inline Range labelsOf(const LayeredTask& task, const ViewGroup& group, Range some) {
    Extent onGrid, onDetector;
    forEachFace(task.layers(group.axis), group, some, [&](Ladder planes) {
        const Ladder labels = planes.inverse();
        for (const Index plane : {Index{0}, task.volume.planes - 1})
            onGrid.add(labels(static_cast<float>(plane)), labelReach * greater(labels.step, 1.f));
    });
    forEachEdge(task, group, some, [&](Ladder rows) {
        for (const Index row : {Index{-1}, task.stack.rows}) onDetector.add(rows.inverse()(static_cast<float>(row)), 1);
    });
    return onGrid.inside().within(onDetector.inside());
}

inline Range planesOf(const LayeredTask& task, const ViewGroup& group, Range some, Range labels) {
    Extent found;
    forEachFace(task.layers(group.axis), group, some, [&](Ladder planes) {
        for (const Index label : {labels.begin, labels.end - 1})
            found.add(planes(static_cast<float>(label)), labelReach * greater(planes.step, 1.f));
    });
    return found.inside().within({0, task.volume.planes});
}

inline Range rowsOf(const LayeredTask& task, const ViewGroup& group, Range some, Range labels) {
    Extent found;
    forEachEdge(task, group, some, [&](Ladder rows) {
        for (const Index label : {labels.begin - 1, labels.end}) found.add(rows(static_cast<float>(label)), 1);
    });
    return found.inside().within({0, task.stack.rows});
}

/// The least range that holds both.
inline Range spanning(Range a, Range b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    return {lesser(a.begin, b.begin), greater(a.end, b.end)};
}

/// How many columns to each side a vertical line of voxels at this column and depth has weight on.
template <LayeredUse Use>
TOMODESK_HD float columnReach(const LayeredView& view, float column, float depth) {
    if constexpr (Use == LayeredUse::fdk) return 1;
    const float width = greater(std::abs(view.column.perP - column * view.depth.perP),
                                std::abs(view.column.perQ - column * view.depth.perQ));
    return width / (depth - greater(std::abs(view.depth.perP), std::abs(view.depth.perQ)));
}

/// The columns with weight on the voxels from (firstP, firstQ) to (lastP, lastQ) lie strictly within this.
template <LayeredUse Use>
TOMODESK_HD Extent columnsUnder(const LayeredView& view, int firstP, int lastP, int firstQ, int lastQ) {
    Extent found;
    for (int corner = 0; corner < 4; ++corner) {
        const auto p = static_cast<float>(corner % 2 != 0 ? lastP : firstP);
        const auto q = static_cast<float>(corner / 2 != 0 ? lastQ : firstQ);
        const float depth = view.depth(p, q), column = view.column(p, q) / depth;
        found.add(column, columnReach<Use>(view, column, depth));
    }
    return found;
}

}  // namespace tomodesk
