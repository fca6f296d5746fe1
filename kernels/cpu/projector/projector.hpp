// The projector and its transpose on the CPU. Each adds to its output, in an order that threads don't change.
#pragma once

#include <type_traits>

#include "kernels/base/progress.hpp"
#include "kernels/shared/joseph.hpp"

namespace tomodesk::cpu {

void project(const ProjectorTask& task, const Block& volume, const Block& stack, Progress& progress);
void backproject(const ProjectorTask& task, const Block& stack, const Block& volume, Progress& progress);
void squaredWeights(const ProjectorTask& task, const Block& volume, Progress& progress);

/// `squared` is the transpose with each weight squared, of a stack of ones that is never read.
enum class Pass { forward, backward, squared };

/// Calls work(std::integral_constant<Pass, pass>).
template <class Work>
void withPass(Pass pass, const Work& work) {
    if (pass == Pass::forward) return work(std::integral_constant<Pass, Pass::forward>{});
    if (pass == Pass::backward) return work(std::integral_constant<Pass, Pass::backward>{});
    work(std::integral_constant<Pass, Pass::squared>{});
}

/// Which kernels run a task.
enum class Method {
    general,  ///< ray by ray
    leaning,  ///< nearly upright views: rows fill the lanes, each with a ray of its own
    rising,   ///< upright views: the rows of a detector column fill the lanes
    level,    ///< upright views with level rays: the planes fill the lanes
    planar    ///< the same with too few planes for that: the steps along a ray fill the lanes
};

Method methodFor(const ProjectorTask& task);

}  // namespace tomodesk::cpu
