// What every back end requires of its arguments.
#pragma once

#include "engine/backend/backend.hpp"
#include "kernels/base/errors.hpp"
#include "kernels/shared/frame_steps.hpp"
#include "kernels/shared/gridding.hpp"
#include "kernels/shared/layers.hpp"
#include "kernels/shared/tilting.hpp"

namespace tomodesk {

inline void requireFit(const FilterTask& task, const Array& measured) {
    const Index views = task.layout.upright.planes;
    require(std::ssize(task.views) == views && measured.shape().planes == views,
            "the filter's task and the stack have the same views");
}

inline void requireFit(const FrameTask& task, const Array& from, const Array& to, const Array& table) {
    const Shape shape = to.shape();
    require(shape.count() > 0 && std::ssize(task.views) == shape.planes && from.shape().planes == shape.planes,
            "a correction's task and frames have the same views");
    require(!table || (table.shape().columns == shape.columns && table.shape().rows == shape.rows),
            "a correction's table has the frames' rows and columns");
}

inline void requireFit(const ProjectorTask& task, Shape volume, Shape stack) {
    require(volume == task.layout.volume && stack == task.layout.stack && std::ssize(task.views) == stack.planes,
            "the arrays have the shapes of the projector's task");
}

inline void requireFit(const LayeredTask& task, LayeredUse use, Shape volume, Shape stack) {
    require(task.use == use && volume == task.volume && stack == task.stack, "the arrays suit the layered task");
}

inline void requireFit(const TiltTask& task, Shape upright, Shape tilted) {
    require(std::ssize(task.maps) == upright.planes && upright.planes == tilted.planes,
            "the tilt's task and both stacks have the same views");
}

inline void requireFit(std::span<const Array> arrays, Range planes) {
    for (const Array& array : arrays)
        require(array.shape() == arrays[0].shape(), "an operation's arrays have one shape");
    require(Range{0, arrays[0].shape().planes}.contains(planes), "the planes lie in the arrays");
}

inline void requireFit(const GriddingTask& task, Shape filtered, Shape volume) {
    require(std::ssize(task.views) == filtered.planes && std::ssize(task.gainsX) == volume.columns &&
                std::ssize(task.gainsY) == volume.rows,
            "the gridding's tables suit the views and the volume");
}

}  // namespace tomodesk
