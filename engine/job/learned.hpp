#pragma once

#include <memory>
#include <vector>

namespace tomodesk {

struct MetalPatch;
struct ViewMotion;

/// What a search has found that is too large to be an option's value. Job files leave it out, and a run finds it again.
struct Learned {
    /// For each stored view, in unbinned pixels of the turned frames.
    std::shared_ptr<const std::vector<ViewMotion>> motion;
    std::shared_ptr<const MetalPatch> metal;

    bool operator==(const Learned&) const = default;
};

}  // namespace tomodesk
