#include "engine/job/motion_table.hpp"

namespace tomodesk {

std::vector<ViewMotion> appliedMotion(const ResolvedJob& job) {
    return job.learned.motion ? *job.learned.motion : std::vector<ViewMotion>(job.frames.planes);
}

std::string motionTable(const ResolvedJob& job) {
    std::string text = "view,column shift (pixels),row shift (pixels),turn (degrees)\n";
    for (Index view = 0; const ViewMotion& moved : appliedMotion(job))
        text += fmt::format("{},{:.4f},{:.4f},{:.4f}\n", view++, moved.right, moved.down, moved.turn);
    return text;
}

}  // namespace tomodesk
