#include "kernels/cuda/layers/bundles.hpp"

#include <utility>

#include "kernels/cuda/banded_product.cuh"
#include "kernels/cuda/layers/row_tile.cuh"

namespace tomodesk::cuda::layered {
namespace {

constexpr int threads = 128, blockSeats = banded::patches * banded::patchOutputs;

/// A view, as the ray through the grid's middle shows it.
struct Heading {
    int view;
    float angle;
    /// Voxels along p between its columns.
    float spacing;
};

std::vector<Heading> headingsOf(const LayeredTask& task, const ViewGroup& group) {
    const Layers layers = task.layers(group.axis);
    const float p = 0.5f * layers.across, q = 0.5f * layers.along;
    std::vector<Heading> headings;
    for (int index = group.firstView; index < group.endView; ++index) {
        const LayeredView& view = task.views[index];
        const RaySheet middle(view, view.column(p, q) / view.depth(p, q));
        headings.push_back({index, std::atan(middle.crossings.step), view.depth(p, q) / std::abs(middle.away.perP)});
    }
    std::ranges::sort(headings, {}, &Heading::angle);
    return headings;
}

/// How far apart, in voxels, the rays of some views are at a layer's face if they meet in its middle.
float spreadOf(std::span<const Heading> views, int thickness) {
    return 0.5f * thickness * (std::tan(views.back().angle) - std::tan(views.front().angle));
}

/// More views bring a patch's rays closer together in the middle, and further apart at the faces.
std::vector<Range> bundlesOf(std::span<const Heading> views, int thickness) {
    constexpr float freeSpread = 6;
    const auto joins = [&](Index first, Index next) {
        const float along = banded::patchOutputs * views[first].spacing / (next + 1 - first);
        return spreadOf(views.subspan(first, next + 1 - first), thickness) <= std::max(along, freeSpread);
    };
    std::vector<Range> bundles;
    for (Index first = 0, end = 0; first < std::ssize(views); first = end) {
        for (end = first + 1; end < std::ssize(views) && joins(first, end);) ++end;
        // A few that would be left over share the views before them.
        Index arc = end;
        while (arc < std::ssize(views) && joins(std::max(arc - (end - first) / 2 - 1, first), arc)) ++arc;
        end = first + ceilDiv(arc - first, ceilDiv(arc - first, end - first));
        bundles.push_back({first, end});
    }
    return bundles;
}

/// A view's sheets in a layer, in the order in which they cross its middle.
class OrderedSheets {
public:
    __device__ OrderedSheets(const LayeredView& view, const Layers& layers, int layer)
        : view_(view), middle_(layers.middle(layer)) {
        // One more at each end than `labelsToRows` reads, so that rounding can't leave one out.
        const Extent columns = columnsInLayer(view, layers, layer);
        first_ = __float2int_rd(clamped<float>(columns.low, view.firstColumn, view.endColumn));
        count_ = __float2int_ru(clamped<float>(columns.high + 1, view.firstColumn, view.endColumn)) - first_;
        ends_ = {RaySheet(view, first_).crossings(middle_), RaySheet(view, first_ + count_ - 1).crossings(middle_)};
    }

    __device__ int column(int place) const { return first_ + (ends_.x <= ends_.y ? place : count_ - 1 - place); }

    /// How many cross before `p`. Its roundings are spelled out, since two threads must get the same.
    __device__ int before(float p) const {
        if (count_ == 0 || p <= fminf(ends_.x, ends_.y)) return 0;
        if (p > fmaxf(ends_.x, ends_.y)) return count_;
        const auto at = [&](SliceForm form) {
            return __fmaf_rn(form.perP, p, __fmaf_rn(form.perQ, middle_, form.offset));
        };
        const int below = clamped(__float2int_ru(__fdiv_rn(at(view_.column), at(view_.depth))) - first_, 0, count_);
        return ends_.x <= ends_.y ? below : count_ - below;
    }

private:
    const LayeredView& view_;
    float middle_;
    int first_, count_;
    float2 ends_;
};

/// A counting sort. A thread takes the sheets that cross a layer's middle within one bin along p.
__global__ __launch_bounds__(threads) void seatSheets(Pass pass, const Bundles::Bundle* bundles, const int* members,
                                                      Ladder edges, int bins, Seating seating) {
    const int bin = blockIdx.x * threads + threadIdx.x;
    if (bin >= bins) return;
    const Bundles::Bundle bundle = bundles[blockIdx.y];
    const auto edge = [&](int k) {
        return k == 0 ? -INFINITY : k == bins ? INFINITY : __fmaf_rn(k, edges.step, edges.first);
    };
    Seat* seat = seating.seats + blockIdx.z * seating.blocks * blockSeats + bundle.firstSeat;
#pragma unroll 1
    for (int round = 0; round < 2; ++round)
#pragma unroll 1
        for (int member = bundle.firstMember; member < bundle.endMember; ++member) {
            const OrderedSheets sheets(pass.views[members[member]], pass.layers, pass.firstLayer + blockIdx.z);
            const int first = sheets.before(edge(bin)), end = sheets.before(edge(bin + 1));
            if (round == 0)
                seat += first;
            else
                for (int place = first; place < end; ++place)
                    *seat++ = {static_cast<short>(members[member]), static_cast<short>(sheets.column(place))};
        }
}

/// A warp to a patch.
__global__ __launch_bounds__(threads) void findReaches(Pass pass, Seating seating) {
    const int patch = (blockIdx.y * seating.blocks + blockIdx.x) * banded::patches + threadIdx.x / 32;
    const int layer = pass.firstLayer + blockIdx.y;
    PatchReach reach;
    for (int place = threadIdx.x % 32; place < banded::patchOutputs; place += 32) {
        const Seat seat = seating.seats[patch * banded::patchOutputs + place];
        if (seat.view < 0) continue;
        const RaySheet sheet(pass.views[seat.view], seat.column);
        const float radius = fmaxf(fabsf(sheet.crossings.step), 1);
        reach.first.add(sheet.crossings(layer * pass.layers.thickness), radius);
        reach.last.add(sheet.crossings(pass.layers.end(layer) - 1), radius);
    }
    reach = {overWarp(reach.first), overWarp(reach.last)};
    if (threadIdx.x % 32 == 0) seating.reaches[patch] = reach;
}

}  // namespace

Bundles::Bundles(Device& device, const LayeredTask& task, const Crew& crew) {
    std::vector<Bundle> bundles;
    std::vector<int> members, groups;
    for (int group = 0; group < std::ssize(crew.groups); ++group) {
        const std::vector<Heading> headings = headingsOf(task, crew.groups[group]);
        for (const Range range : bundlesOf(headings, task.thickness)) {
            const auto views = std::span(headings).subspan(range.begin, range.size());
            const auto firstMember = static_cast<int>(members.size());
            bundles.push_back({firstMember, static_cast<int>(firstMember + range.size()),
                               static_cast<int>(groups.size()) * blockSeats});
            Index sheets = 0;
            for (const Heading& each : views) {
                members.push_back(static_cast<int>(each.view - crew.views.begin));
                sheets += task.views[each.view].endColumn - task.views[each.view].firstColumn;
                binWidth_ = std::max(binWidth_, each.spacing / 2);
            }
            groups.resize(groups.size() + ceilDiv(sheets, blockSeats), group);
        }
    }
    count_ = std::ssize(bundles);
    blocks_ = static_cast<int>(groups.size());
    bundles_ = device.upload<Bundle>(bundles);
    members_ = device.upload<int>(members);
    groups_ = device.upload<int>(groups);
    Index layers = 0;
    for (const Pass& pass : crew.passes) layers = std::max<Index>(layers, pass.layerCount);
    seats_ = device.allocate<Seat>(layers * blocks_ * blockSeats);
    reaches_ = device.allocate<PatchReach>(layers * blocks_ * banded::patches);
}

Seating Bundles::seat(const Device& device, const Pass& pass) {
    const Seating seating{seats_.get(), reaches_.get(), groups_.get(), blocks_};
    if (std::exchange(seatedLayer_, pass.firstLayer) == pass.firstLayer) return seating;
    const Index seats = Index{pass.layerCount} * blocks_ * blockSeats;
    TOMODESK_CHECK(cudaMemsetAsync(seating.seats, 0xff, seats * sizeof(Seat), device.stream()));
    // Slanting sheets cross the middle beside the grid.
    const float beside = 2.f * pass.layers.thickness;
    const auto bins = static_cast<int>((pass.layers.across + 2 * beside) / binWidth_) + 1;
    launch(device, seatSheets, {blocksOf(ceilDiv(bins, threads), count_, pass.layerCount), threads}, pass,
           bundles_.get(), members_.get(), Ladder{-beside, binWidth_}, bins, seating);
    launch(device, findReaches, {blocksOf(blocks_, pass.layerCount), threads}, pass, seating);
    return seating;
}

}  // namespace tomodesk::cuda::layered
