// Back-projection in layers, for FDK and as the projector's transpose. A thread takes a tile of a layer through all
// groups: it resamples a few views at the labels, adds them to the tile's lines, and resamples those at the planes.
#include <oneapi/tbb/enumerable_thread_specific.h>

#include <utility>

#include "kernels/cpu/layers/layer_tile.hpp"
#include "kernels/cpu/layers/layers.hpp"
#include "kernels/cpu/tasks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/layers/layered_backprojection.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/layers/label_lines-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// Neighbouring slices read the same columns, so the points of a strip take them in turn.
constexpr int stripSlices = 4;

HWY_INLINE void clearLabels(float* line, Index lines, Index labels) {
    for (; lines > 0; --lines, line += labelPitch)
        for (Index label = 0; label <= labels; label += lanes) store(splat(0.f), line + label);
}

template <LayeredUse Use>
class TileBackprojector {
public:
    TileBackprojector(const LayeredTask& task, const RowLines& source, const LayerTile& tile, TileScratch& scratch)
        : task_(task),
          source_(source),
          tile_(tile),
          layers_(task.layers(tile.axis)),
          stripFloats_(stripSlices * tile.across.size() * labelPitch),
          sumFloats_(ceilDiv(tile.along.size(), stripSlices) * stripFloats_),
          scratch_(scratch),
          sums_(roomFor(scratch.sums, sumFloats_)) {}

    void add(std::span<const ViewGroup> groups, const Block& volume, const Progress& progress) {
        const Range layer{tile_.layer, tile_.layer + 1};
        std::vector<Range> labels;
        Range all;
        for (const ViewGroup& group : groups) all = spanning(all, labels.emplace_back(labelsOf(task_, group, layer)));
        for (const Range chunk : chunksOf(all)) {
            Range planes;
            std::vector<Batch> batches;
            for (std::size_t k = 0; k < groups.size(); ++k)
                if (const Range own = labels[k].within(chunk); !own.empty()) {
                    planes = spanning(planes, planesOf(task_, groups[k], layer, own));
                    addBatches(groups[k], own, batches);
                }
            if (planes.empty() || batches.empty()) continue;
            const Index pitch = paddedPitch(planes.size()), floats = tile_.across.size() * tile_.along.size() * pitch;
            std::fill_n(roomFor(scratch_.voxels, floats), floats, 0.f);
            for (auto batch = batches.begin(); batch != batches.end(); ++batch) {
                progress.checkpoint();
                const Batch* next = batch + 1 == batches.end() ? nullptr : &batch[1];
                sum(*batch, batch == batches.begin() || batch[-1].group != batch->group, next);
                if (next == nullptr || next->group != batch->group)
                    addToPlanes(*batch->group, batch->labels, planes, pitch);
            }
            addFromLines(tile_.lines(scratch_.voxels.data(), pitch), tile_.box(planes), volume);
        }
    }

private:
    struct StagedView {
        const LayeredView* view;
        Range columns;
        Index firstLine;
        /// In columns, to each side of a voxel.
        float reach;
    };

    /// As many views of a group as have their lines of labels in the cache at once.
    struct Batch {
        const ViewGroup* group;
        Range labels;
        std::vector<StagedView> views;
        Index lines = 0;
    };

    void addBatches(const ViewGroup& group, Range labels, std::vector<Batch>& batches) const {
        constexpr Index mostLines = 512;
        for (const LayeredView& view : task_.viewsOf(group)) {
            const Range columns = tile_.columnsIn<Use>(view, tile_.along);
            if (columns.empty()) continue;
            if (batches.empty() || batches.back().group != &group || batches.back().lines >= mostLines)
                batches.push_back({&group, labels});
            batches.back().views.push_back({&view, columns, batches.back().lines, reachIn(view)});
            batches.back().lines += columns.size();
        }
    }

    void sum(const Batch& batch, bool startsGroup, const Batch* next) {
        const float* labelled = roomFor(scratch_.labelled, batch.lines * labelPitch);
        for (const StagedView& each : batch.views) resample(each, batch.labels);
        const int points = stripSlices * static_cast<int>(tile_.across.size());
        product_.fetchMeanwhile(next != nullptr ? rowsRead(*next) : std::vector<std::span<const float>>(),
                                sumFloats_ / labelPitch);
        float* sums = sums_;
        for (Index first = tile_.along.begin; first < tile_.along.end; first += stripSlices, sums += stripFloats_) {
            if (startsGroup) clearLabels(sums, points, batch.labels.size());
            product_.begin(labelled, sums, points, static_cast<int>(batch.labels.size()));
            for (const StagedView& each : batch.views) addTerms(each, first);
            product_.finish();
        }
    }

    float reachIn(const LayeredView& view) const {
        Extent columns, depths;
        for (const Index p : {tile_.across.begin, tile_.across.end - 1})
            for (const Index q : {tile_.along.begin, tile_.along.end - 1}) {
                const float depth = view.depth(static_cast<float>(p), static_cast<float>(q));
                depths.add(depth);
                columns.add(view.column(static_cast<float>(p), static_cast<float>(q)) / depth);
            }
        return greater(columnReach<Use>(view, columns.low, depths.low),
                       columnReach<Use>(view, columns.high, depths.low));
    }

    void resample(const StagedView& staged, Range labels) {
        const LayeredView& view = *staged.view;
        const Index rows = task_.stack.rows;
        float* line = scratch_.labelled.data() + staged.firstLine * labelPitch;
        clearLabels(line, staged.columns.size(), labels.size());
        for (Index first = staged.columns.begin; first < staged.columns.end; first += widestVector) {
            const Range some{first, lesser(first + widestVector, staged.columns.end)};
            const float* column = source_.column(task_, view, first);
            if constexpr (Use == LayeredUse::fdk) {
                Resampler<widestVector> resampler(rows, labels.size());
                planColumns<false>(view, layers_, tile_.layer, some, labels.begin, resampler);
                for (int k = 0; k < some.size(); ++k, line += labelPitch)
                    resampler.add<1>(k, {{{column + k * source_.pitch, 1}}}, line);
            } else {
                Spreader<widestVector, false> spreader(labels.size(), rows);
                planColumns<true>(view, layers_, tile_.layer, some, labels.begin, spreader);
                for (int k = 0; k < some.size(); ++k, line += labelPitch)
                    spreader.add<1>(k, column + k * source_.pitch, {{{line, 1}}});
            }
        }
    }

    /// About the pieces of columns that a batch reads. They are too short for the processor to fetch them ahead.
    std::vector<std::span<const float>> rowsRead(const Batch& batch) const {
        std::vector<std::span<const float>> pieces;
        pieces.reserve(batch.lines);
        for (const auto& [view, columns, firstLine, reach] : batch.views) {
            Extent found;
            for (const Index column : {columns.begin, columns.end - 1}) {
                const Ladder rows = RaySheet(*view, static_cast<float>(column))
                                        .rowsOfLabels(*view, layers_, layers_.middle(tile_.layer));
                for (const Index label : {batch.labels.begin, batch.labels.end})
                    found.add(rows(static_cast<float>(label)), 2);
            }
            const Range read = found.inside().within({0, task_.stack.rows});
            for (Index column = columns.begin; column < columns.end; ++column)
                pieces.emplace_back(source_.column(task_, *view, column) + read.begin, read.size() + widestVector);
        }
        return pieces;
    }

    HWY_INLINE void addTerms(const StagedView& staged, Index firstSlice) {
        const LayeredView view = *staged.view;
        const auto at = [](SliceForm form, Floats p, Floats q) HWY_ATTR {
            return hn::MulAdd(splat(form.perP), p, hn::MulAdd(splat(form.perQ), q, splat(form.offset)));
        };
        const Ints places = hn::Iota(ints, 0);
        const Floats q = hn::Min(toFloats(places & splat(stripSlices - 1)) + splat(static_cast<float>(firstSlice)),
                                 splat(static_cast<float>(tile_.along.end - 1)));
        const Floats lastP = splat(static_cast<float>(tile_.across.end - 1));
        const int points = stripSlices * static_cast<int>(tile_.across.size());
        for (int tap = 0; static_cast<float>(tap) < 2 * staged.reach; ++tap) {
            const BandedSums::Term term = product_.next();
            Floats p = toFloats(hn::ShiftRight<2>(places)) + splat(static_cast<float>(tile_.across.begin));
            for (int point = 0; point < points; point += lanes, p += splat(1.f * lanes / stripSlices)) {
                const Floats depth = at(view.depth, hn::Min(p, lastP), q), scale = splat(1.f) / depth;
                const Floats column = at(view.column, hn::Min(p, lastP), q) * scale;
                const Floats bin = hn::Floor(column - splat(staged.reach)) + splat(static_cast<float>(tap + 1));
                Floats weight;
                if constexpr (Use == LayeredUse::fdk) {
                    weight = (splat(1.f) - hn::Abs(column - bin)) * scale * scale;
                } else {
                    const Floats width =
                        hn::Max(hn::Abs(hn::NegMulAdd(bin, splat(view.depth.perP), splat(view.column.perP))),
                                hn::Abs(hn::NegMulAdd(bin, splat(view.depth.perQ), splat(view.column.perQ))));
                    weight = hn::NegMulAdd(hn::Abs(column - bin), depth, width);
                }
                putTerm(term, point, bin, weight, staged.columns, staged.firstLine);
            }
        }
    }

    void addToPlanes(const ViewGroup& group, Range labels, Range planes, Index pitch) {
        for (Index slice = 0; slice < tile_.along.size(); ++slice) {
            const Ladder heights = layers_.planesOfLabels(group, layers_.middle(tile_.layer),
                                                          static_cast<float>(tile_.along.begin + slice));
            addResampled({sums_ + slice / stripSlices * stripFloats_ + slice % stripSlices * labelPitch, labels.size(),
                          Index{stripSlices} * labelPitch},
                         {scratch_.voxels.data() + slice * tile_.across.size() * pitch, planes.size(), pitch},
                         tile_.across.size(), counted(heights, labels.begin, planes.begin).inverse(),
                         Use == LayeredUse::fdk ? 1 : heights.step);
        }
    }

    const LayeredTask& task_;
    const RowLines& source_;
    const LayerTile& tile_;
    Layers layers_;
    Index stripFloats_, sumFloats_;
    TileScratch& scratch_;
    float* sums_;
    BandedSums product_;
};

void backprojectTile(const LayeredTask& task, const RowLines& source, std::span<const ViewGroup> groups,
                     const LayerTile& tile, const Block& volume, TileScratch& scratch, const Progress& progress) {
    if (task.use == LayeredUse::fdk)
        TileBackprojector<LayeredUse::fdk>(task, source, tile, scratch).add(groups, volume, progress);
    else
        TileBackprojector<LayeredUse::projector>(task, source, tile, scratch).add(groups, volume, progress);
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {
namespace {

HWY_EXPORT(backprojectTile);

/// Adds the task's views in `views`.
void backprojectViews(const LayeredTask& task, const RowLines& source, Range views, const Cylinder& field,
                      const Block& volume, Progress& progress) {
    tbb::enumerable_thread_specific<TileScratch> scratch;
    Index done = 0;
    for (const int axis : {0, 1}) {
        const std::vector<ViewGroup> groups = groupsWithin(task, axis, views);
        if (groups.empty()) continue;
        const Layers layers = task.layers(axis);
        std::vector<LayerTile> tiles;
        for (int layer = 0; layer < layers.count(); ++layer)
            for (const LayerTile& tile : LayerTile::of(layers, axis, layer))
                if (!misses(field, tile.box({0, layers.planes}))) tiles.push_back(tile);
        const Index before = std::exchange(done, groups.back().endView - views.begin);
        const Progress::Part part(progress, 1.0 * before / views.size(), 1.0 * done / views.size());
        forEachTask(std::ssize(tiles), progress, [&](Index k) {
            HWY_DYNAMIC_DISPATCH(backprojectTile)(task, source, groups, tiles[k], volume, scratch.local(), progress);
        });
    }
}

}  // namespace

void backprojectFilteredInLayers(const LayeredTask& task, const FilteredStack& stack, const Cylinder& field,
                                 const Block& volume, Progress& progress) {
    const Shape shape = stack.shape();
    RowLines source{stack.column(0, 0), stack.pitch(), shape.columns};
    Scratch spaced;
    if (!stack.zeroEnded()) {
        spaced = Scratch::zeros(shape.planes * shape.columns * (shape.rows + 1));
        for (Index line = 0; line < shape.planes * shape.columns; ++line)
            std::copy_n(source.data + line * source.pitch, shape.rows, spaced.data() + line * (shape.rows + 1));
        source = {spaced.data(), shape.rows + 1, shape.columns};
    }
    backprojectViews(task, source, {0, std::ssize(task.views)}, field, volume, progress);
    progress.advance(1);
}

void backprojectInLayers(const LayeredTask& task, const Block& stack, const Block& volume, Progress& progress) {
    const Index count = std::ssize(task.views), each = viewsToCopy(task);
    const Index pitch = paddedPitch(task.stack.rows), viewFloats = task.stack.columns * pitch;
    const Scratch lines = Scratch::zeros(each * viewFloats);
    forEachBatch(count, each, progress, [&](Range views) {
        for (const int axis : {0, 1})
            for (const ViewGroup& group : groupsWithin(task, axis, views))
                forEachTask(group.endView - group.firstView, [&](Index k) {
                    progress.checkpoint();
                    const LayeredView& view = task.views[group.firstView + k];
                    float* own = lines.data() + (group.firstView + k - views.begin) * viewFloats;
                    transpose(stack.row(view.index, 0), task.stack.columns, task.stack.rows, task.stack.columns, own,
                              pitch, Write::replace);
                    applyGains(task, view, axis, own, pitch);
                });
        backprojectViews(task, {lines.data(), pitch, task.stack.columns, static_cast<int>(views.begin)}, views, {},
                         volume, progress);
    });
    progress.advance(1);
}

}  // namespace tomodesk::cpu
#endif
