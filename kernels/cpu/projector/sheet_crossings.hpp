// The kernels of the upright projector. They work between subvolumes of the volume and one line of floats for each
// sheet.
#pragma once

#include "kernels/cpu/projector/projector.hpp"
#include "kernels/cpu/projector/sheets.hpp"

namespace tomodesk::cpu {

/// A box of voxels in scratch memory. Around it in x and y lies a margin: zeros to read, or a place to write what
/// belongs to other subvolumes.
struct Subvolume : Box {
    static constexpr Index marginBefore = 1, marginAfter = 2, largestSide = 128;

    /// For the sheets of each axis. The planar method has two copies, each with the slices of its axis contiguous.
    std::array<Lines, 2> voxels;
};

/// Bundles, and a line for each of their sheets: Bundle::capacity lines to a bundle. A line holds the rows of its
/// column for the rising method, and their interpolation to the volume's planes for the others.
struct SheetLines {
    std::span<const Bundle> bundles;
    float* data;
    Index pitch;

    float* line(Index bundle, Index sheet) const { return data + (bundle * Bundle::capacity + sheet) * pitch; }
    SheetLines part(Range range) const {
        return {bundles.subspan(range.begin, range.size()), line(range.begin, 0), pitch};
    }
};

struct SubvolumePass {
    Pass pass;
    Method method;
    const ProjectorLayout& layout;
};

/// The forward pass adds to the lines, the others to the subvolume.
void crossSubvolume(const SubvolumePass& how, const Subvolume& subvolume, const SheetLines& lines);

/// After the forward pass, adds the lines to the stack. Before the others, adds the stack to the lines.
void exchangeLines(const SubvolumePass& how, const Block& stack, const SheetLines& lines);

}  // namespace tomodesk::cpu
