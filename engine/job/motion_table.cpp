#include "engine/job/motion_table.hpp"

#include "engine/geometry/motion.hpp"

namespace tomodesk {

std::string motionTable(const ResolvedJob& job) {
    std::string text = "view,column shift (pixels),row shift (pixels),turn (degrees)\n";
    for (Index view = 0; view < job.frames.planes; ++view) {
        const ViewMotion moved = job.learned.motion ? job.learned.motion->at(view) : ViewMotion();
        text += fmt::format("{},{:.4f},{:.4f},{:.4f}\n", view, moved.right, moved.down, moved.turn);
    }
    return text;
}

}  // namespace tomodesk
