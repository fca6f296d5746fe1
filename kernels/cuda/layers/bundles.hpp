// Which rays share a patch of the forward product. Views that look in about the same direction form a bundle. In each
// layer, a bundle's sheets of rays are sorted by where they cross its middle, so that a patch needs one window.
#pragma once

#include "kernels/cuda/layers/passes.hpp"

namespace tomodesk::cuda::layered {

/// A view's place in the pass, which is negative for a spare seat, and one of its columns.
struct alignas(4) Seat {
    short view, column;
};

/// Along p, at a layer's first and last slice.
struct alignas(16) PatchReach {
    Extent first, last;
};

/// The tables of a pass, on the card.
struct Seating {
    /// [layer][block][seat] and [layer][block][patch]
    Seat* seats;
    PatchReach* reaches;
    /// The group of each block.
    const int* groups;
    int blocks;
};

class Bundles {
public:
    struct Bundle {
        /// In the table of members, and among a layer's seats.
        int firstMember, endMember, firstSeat;
    };

    Bundles(Device& device, const LayeredTask& task, const Crew& crew);

    /// It holds until the next call.
    Seating seat(const Device& device, const Pass& pass);

private:
    Index count_ = 0;
    int blocks_ = 0, seatedLayer_ = -1;
    float binWidth_ = 1;
    Buffer<Bundle> bundles_;
    Buffer<int> members_, groups_;
    Buffer<Seat> seats_;
    Buffer<PatchReach> reaches_;
};

/// The columns of a view that have any weight on a layer lie strictly within this.
TOMODESK_HD Extent columnsInLayer(const LayeredView& view, const Layers& layers, int layer) {
    return columnsUnder<LayeredUse::projector>(view, 0, layers.across - 1, layer * layers.thickness,
                                               layers.end(layer) - 1);
}

}  // namespace tomodesk::cuda::layered
