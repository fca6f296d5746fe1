#include "engine/job/input/masked_frames.hpp"

#include <algorithm>
#include <functional>
#include <span>

#include "engine/core/read_only_storage.hpp"
#include "engine/corrections/metal_patch.hpp"
#include "engine/io/formats/images/image_stack.hpp"
#include "engine/io/sources.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/io/volume.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {
namespace {

/// False, with no change, if all of the row is masked.
bool bridge(float* row, std::span<const float> mask) {
    std::vector<float> hidden(mask.size());
    std::ranges::transform(mask, hidden.begin(), std::logical_not());
    if (std::ranges::all_of(hidden, std::identity())) return false;
    const std::vector<float> level(mask.size(), 1);
    Bridging()({row, mask.size()}, hidden.data(), level.data());
    return true;
}

/// The row nearest to `row` that is not all masked, if there is one.
std::optional<Index> nearestKept(const std::vector<bool>& kept, Index row) {
    for (Index step = 1; step < std::ssize(kept); ++step)
        for (const Index other : {row - step, row + step})
            if (other >= 0 && other < std::ssize(kept) && kept[other]) return other;
    return {};
}

/// Fills the `masked` rows of one view, of which `to` holds those from `first` on.
void bridgeRows(const Array& frame, const Array& mask, const std::vector<Index>& masked, Index first, float* to) {
    const Shape shape = frame.shape();
    const std::vector<float> all = mask.values();
    const auto maskOf = [&](Index row) { return std::span(all).subspan(row * shape.columns, shape.columns); };
    std::vector<bool> kept(shape.rows);
    for (Index row = 0; row < shape.rows; ++row) kept[row] = std::ranges::count(maskOf(row), 0.f) < shape.columns;
    const std::vector<float> values = frame.values();
    for (const Index row : masked) {
        const std::optional<Index> other = nearestKept(kept, row);
        if (!other) return;
        float* own = to + (row - first) * shape.columns;
        std::copy_n(&values[*other * shape.columns], shape.columns, own);
        bridge(own, maskOf(*other));
    }
}

}  // namespace

Array openProjectionMask(const Value& source, Shape stored, Progress& progress) {
    const auto* held = std::get_if<InMemory>(&source);
    if (Array whole = held ? held->images : openScan(sourceName(source), progress).frames; whole.shape() == stored)
        return whole;
    Array mask = imagesIn(keys::projectionMask, source, stored, progress).images;
    if (mask.shape().planes != 1 && mask.shape().planes != stored.planes)
        throw InputError("{} holds {} frames; expected 1, or one for each of the {} views", sourceName(source),
                         mask.shape().planes, stored.planes);
    return mask.shape().planes == 1 ? loadArray(mask, progress) : mask;
}

Array bridgedOverMask(const Array& frames, const Array& mask) {
    return derivedArray(frames, frames.shape(), [frames, mask](Index plane, Range rows, float* to) {
        const Index columns = frames.shape().columns;
        const Array own = mask.shape().planes == 1 ? mask : mask.planes({plane, plane + 1});
        const std::vector<float> kept = own.rows(rows).values();
        readRows(frames, plane, rows, to);
        std::vector<Index> masked;
        for (Index k = 0; k < rows.size(); ++k)
            if (!bridge(to + k * columns, std::span(kept).subspan(k * columns, columns)))
                masked.push_back(rows.begin + k);
        if (!masked.empty()) bridgeRows(frames.planes({plane, plane + 1}), own, masked, rows.begin, to);
    });
}

}  // namespace tomodesk
