// Projection in layers. A thread takes some views of a group through all tiles: it resamples a tile at the labels,
// sums those along each view's sheets of rays, and resamples the sums at the rows.
#include "kernels/cpu/layers/layer_tile.hpp"
#include "kernels/cpu/layers/layers.hpp"
#include "kernels/cpu/tasks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/layers/layered_projection.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/layers/label_lines-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

class GroupProjector {
public:
    GroupProjector(const LayeredTask& task, const ViewGroup& group)
        : task_(task),
          group_(group),
          layers_(task.layers(group.axis)),
          rowPitch_(paddedPitch(task.stack.rows)),
          viewFloats_(task.stack.columns * rowPitch_),
          rows_(Scratch::zeros((group.endView - group.firstView) * viewFloats_)),
          sums_(Index{BandedSums::mostPoints} * labelPitch) {}

    void add(const Block& volume, const Block& stack, const Progress& progress) {
        const auto views = task_.viewsOf(group_);
        for (int layer = 0; layer < layers_.count(); ++layer)
            for (const Range labels : chunksOf(labelsOf(task_, group_, {layer, layer + 1})))
                for (const LayerTile& tile : LayerTile::of(layers_, group_.axis, layer)) {
                    progress.checkpoint();
                    if (!resampleTile(volume, tile, labels)) continue;
                    for (Index k = 0; k < std::ssize(views); ++k) {
                        const Range columns = tile.columnsIn<LayeredUse::projector>(views[k], tile.along);
                        for (const Range some : columns.split(BandedSums::mostPoints)) {
                            sumAlongSheets(views[k], tile, some, labels);
                            addToRows(views[k], layer, some, labels, rows_.data() + k * viewFloats_);
                        }
                    }
                }
        for (Index k = 0; k < std::ssize(views); ++k) {
            float* lines = rows_.data() + k * viewFloats_;
            applyGains(task_, views[k], group_.axis, lines, rowPitch_);
            transpose(lines, rowPitch_, task_.stack.columns, task_.stack.rows, stack.row(views[k].index, 0),
                      task_.stack.columns, Write::add);
        }
    }

private:
    /// False if the labels miss the grid.
    bool resampleTile(const Block& volume, const LayerTile& tile, Range labels) {
        const Range planes = planesOf(task_, group_, {tile.layer, tile.layer + 1}, labels);
        if (planes.empty()) return false;
        const Index pitch = paddedPitch(planes.size()), width = tile.across.size();
        copyToLines(volume, tile.box(planes), tile.lines(roomFor(voxels_, tile.along.size() * width * pitch), pitch));
        roomFor(labelled_, tile.along.size() * width * labelPitch);
        for (Index slice = 0; slice < tile.along.size(); ++slice) {
            const Ladder heights = layers_.planesOfLabels(group_, layers_.middle(tile.layer),
                                                          static_cast<float>(tile.along.begin + slice));
            float* lines = labelled_.data() + slice * width * labelPitch;
            std::fill_n(lines, width * labelPitch, 0.f);
            addResampled({voxels_.data() + slice * width * pitch, planes.size(), pitch},
                         {lines, labels.size(), labelPitch}, width, counted(heights, labels.begin, planes.begin), 1);
        }
        return true;
    }

    void sumAlongSheets(const LayeredView& view, const LayerTile& tile, Range columns, Range labels) {
        // Fewer slices at once leave fewer sheets that pass beside the tile.
        constexpr Index slicesAtOnce = 8;
        std::fill_n(sums_.data(), columns.size() * labelPitch, 0.f);
        for (Index first = tile.along.begin; first < tile.along.end; first += slicesAtOnce) {
            const Range slices{first, lesser(first + slicesAtOnce, tile.along.end)};
            const Range some = tile.columnsIn<LayeredUse::projector>(view, slices).within(columns);
            if (some.empty()) continue;
            // In voxels, to each side of a sheet.
            float reach = 1;
            for (const Index column : {some.begin, some.end - 1})
                reach = greater(reach, std::abs(RaySheet(view, static_cast<float>(column)).crossings.step));
            product_.begin(labelled_.data(), sums_.data() + (some.begin - columns.begin) * labelPitch,
                           static_cast<int>(some.size()), static_cast<int>(labels.size()));
            for (Index slice = slices.begin; slice < slices.end; ++slice)
                for (int tap = 0; static_cast<float>(tap) < 2 * reach; ++tap)
                    addTerm(view, tile, some, slice, reach, tap);
            product_.finish();
        }
    }

    HWY_INLINE void addTerm(const LayeredView view, const LayerTile& tile, Range columns, Index slice, float reach,
                            int tap) {
        const BandedSums::Term term = product_.next();
        const auto q = static_cast<float>(slice);
        for (int point = 0; point < columns.size(); point += lanes) {
            const Floats column = hn::Min(hn::Iota(floats, static_cast<float>(columns.begin + point)),
                                          splat(static_cast<float>(columns.end - 1)));
            const auto away = [&](float ofColumn, float ofDepth)
                                  HWY_ATTR { return hn::NegMulAdd(column, splat(ofDepth), splat(ofColumn)); };
            const Floats perP = away(view.column.perP, view.depth.perP);
            const Floats width = hn::Max(hn::Abs(perP), hn::Abs(away(view.column.perQ, view.depth.perQ)));
            const Floats offset = away(view.column(0, q), view.depth(0, q));
            const Floats bin = hn::Floor(splat(-reach) - offset / perP) + splat(static_cast<float>(tap + 1));
            putTerm(term, point, bin, width - hn::Abs(hn::MulAdd(bin, perP, offset)), tile.across,
                    (slice - tile.along.begin) * tile.across.size());
        }
    }

    void addToRows(const LayeredView& view, int layer, Range columns, Range labels, float* lines) const {
        Resampler<widestVector> resampler(labels.size(), task_.stack.rows);
        for (Index first = columns.begin; first < columns.end; first += widestVector) {
            const Range some{first, lesser(first + widestVector, columns.end)};
            planColumns<true>(view, layers_, layer, some, labels.begin, resampler);
            for (int k = 0; k < some.size(); ++k)
                resampler.add<1>(k, {{{sums_.data() + (first + k - columns.begin) * labelPitch, 1}}},
                                 lines + (first + k) * rowPitch_);
        }
    }

    const LayeredTask& task_;
    const ViewGroup& group_;
    Layers layers_;
    Index rowPitch_, viewFloats_;
    Scratch rows_, sums_, voxels_, labelled_;
    BandedSums product_;
};

void projectGroup(const LayeredTask& task, const ViewGroup& group, const Block& volume, const Block& stack,
                  const Progress& progress) {
    GroupProjector(task, group).add(volume, stack, progress);
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(projectGroup);

void projectInLayers(const LayeredTask& task, const Block& volume, const Block& stack, Progress& progress) {
    const Index most = ceilDiv(viewsToCopy(task), threadCount());
    std::vector<ViewGroup> parts;
    for (ViewGroup group : task.groups) {
        const Range views{group.firstView, group.endView};
        for (Index k = 0, count = ceilDiv(views.size(), most); k < count; ++k) {
            group.firstView = static_cast<int>(views.share(k, count).begin);
            group.endView = static_cast<int>(views.share(k, count).end);
            parts.push_back(group);
        }
    }
    // The long ones first, so that the threads end together.
    std::ranges::stable_sort(parts, {}, [](const ViewGroup& part) { return part.firstView - part.endView; });
    forEachTask(std::ssize(parts), progress,
                [&](Index k) { HWY_DYNAMIC_DISPATCH(projectGroup)(task, parts[k], volume, stack, progress); });
    progress.advance(1);
}

}  // namespace tomodesk::cpu
#endif
