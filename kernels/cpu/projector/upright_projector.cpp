#include "kernels/cpu/projector/upright_projector.hpp"

#include <algorithm>

#include "kernels/cpu/projector/sheet_crossings.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {
namespace {

constexpr Index mebibyte = Index{1} << 20;

/// The size of a method's subvolumes, which stay in a core's cache while sheets cross them, and their place in memory.
class SubvolumeLayout {
public:
    SubvolumeLayout(Method method, Shape volume) : volume_(volume), copies_(method == Method::planar ? 2 : 1) {
        if (method == Method::planar) {
            side_ = volume.planeSize() > 512 * 512 ? Subvolume::largestSide : 64;
        } else if (method == Method::level) {
            side_ = 32;
            depth_ = lesser<Index>(64, roundUp(volume.planes, widestVector));
            pitch_ = depth_;
        } else {
            side_ = 16;
            depth_ = ceilDiv(volume.planes, ceilDiv(volume.planes, 288));
            pitch_ = paddedPitch(depth_);
        }
    }

    Index floats() const { return copies_ * copyFloats(); }

    /// Those that hold some of `planes`. They lie where they do whichever planes are asked for.
    std::vector<Box> boxes(Range planes) const {
        return boxesOf(volume_, {planes.begin / depth_ * depth_, lesser(volume_.planes, roundUp(planes.end, depth_))},
                       side_, depth_);
    }

    Subvolume clearedSubvolume(const Box& box, float* memory) const {
        std::fill_n(memory, floats(), 0.f);
        const Index rowPitch = width() * pitch_;
        const Lines natural{memory + Subvolume::marginBefore * (rowPitch + pitch_), pitch_, rowPitch};
        return {box, {copies_ == 1 ? natural : Lines{natural.data + copyFloats(), rowPitch, pitch_}, natural}};
    }

    std::span<const Lines> copiesOf(const Subvolume& subvolume) const {
        return std::span(subvolume.voxels).first(copies_);
    }

private:
    Index width() const { return Subvolume::marginBefore + side_ + Subvolume::marginAfter; }
    /// With zeros between a subvolume and the next.
    Index copyFloats() const { return roundUp(width() * width() * pitch_, widestVector) + Scratch::margin; }

    Shape volume_;
    Index copies_, side_ = 0, depth_ = 1, pitch_ = 1;
};

/// Runs a pass in batches of views, whose sheets and lines take a small share of the memory that the arrays do.
class UprightProjector {
public:
    UprightProjector(Pass pass, Method method, const ProjectorTask& task, const Block& volume, const Block& stack)
        : how_{pass, method, task.layout},
          task_(task),
          volume_(volume),
          stack_(stack),
          subvolumes_(method, volume.shape),
          bundleColumns_(Range{0, task.layout.stack.columns}.split(Bundle::capacity)) {
        const Shape detector = task.layout.stack;
        pitch_ = method == Method::planar ? volume.shape.planes
                                          : paddedPitch(method == Method::rising ? detector.rows : volume.shape.planes);
        // Each batch passes over the whole volume once, so batches grow with it.
        const Index budget = clamped(volume.shape.bytes() / 4, 4 * mebibyte, 256 * mebibyte);
        const Index bundleBytes = Index{sizeof(Bundle)} + Shape{pitch_, Bundle::capacity, 1}.bytes();
        viewsPerBatch_ = lesser(detector.planes, ceilDiv(budget, bundlesPerView() * bundleBytes));
        bundles_.resize(viewsPerBatch_ * bundlesPerView());
        lines_ = Scratch(std::ssize(bundles_) * Bundle::capacity * pitch_);
    }

    void run(Progress& progress) {
        forEachBatch(task_.layout.stack.planes, viewsPerBatch_, progress, [&](Range views) {
            const SheetLines lines{std::span(bundles_).first(views.size() * bundlesPerView()), lines_.data(), pitch_};
            forEachFewBundles(lines, progress, [&](Range part) { prepare(views.begin, lines, part); });
            const auto boxes = subvolumes_.boxes(planesUnder(lines.bundles));
            if (how_.pass != Pass::forward) return backproject(boxes, lines, progress);
            project(boxes, lines, progress);
            forEachFewBundles(lines, progress, [&](Range part) { exchangeLines(how_, stack_, lines.part(part)); });
        });
    }

private:
    Index bundlesPerView() const { return std::ssize(bundleColumns_); }

    static void forEachFewBundles(const SheetLines& lines, const Progress& progress,
                                  const std::function<void(Range)>& work) {
        const auto parts = Range{0, std::ssize(lines.bundles)}.split(8);
        forEachTask(std::ssize(parts), [&](Index part) { progress.checkpoint(), work(parts[part]); });
    }

    static Range planesUnder(std::span<const Bundle> bundles) {
        Range planes = bundles[0].planes;
        for (const Bundle& bundle : bundles)
            planes = {lesser(planes.begin, bundle.planes.begin), greater(planes.end, bundle.planes.end)};
        return planes;
    }

    void prepare(Index firstView, const SheetLines& lines, Range part) {
        for (Index b = part.begin; b < part.end; ++b) {
            const Index view = firstView + b / bundlesPerView();
            bundles_[b].trace(task_.layout, task_.views[view], view, bundleColumns_[b % bundlesPerView()]);
        }
        std::fill(lines.line(part.begin, 0), lines.line(part.end, 0), 0.f);
        if (how_.pass != Pass::forward) exchangeLines(how_, stack_, lines.part(part));
    }

    /// Threads own subvolumes, and share the lines.
    void backproject(std::span<const Box> boxes, const SheetLines& lines, Progress& progress) const {
        const auto parts = Range{0, std::ssize(lines.bundles)}.split(1024);
        forEachTask(std::ssize(boxes), progress, [&](Index index) {
            const Scratch memory(subvolumes_.floats());
            const Subvolume subvolume = subvolumes_.clearedSubvolume(boxes[index], memory.data());
            for (const Range part : parts) {
                progress.checkpoint();
                crossSubvolume(how_, subvolume, lines.part(part));
            }
            for (const Lines& copy : subvolumes_.copiesOf(subvolume)) addFromLines(copy, subvolume, volume_);
        });
    }

    /// Threads own lines, and share a group of subvolumes at a time.
    void project(std::span<const Box> boxes, const SheetLines& lines, Progress& progress) {
        const Index groupSize =
            lesser(std::ssize(boxes), ceilDiv(12 * mebibyte, Shape{subvolumes_.floats(), 1, 1}.bytes()));
        if (groupMemory_.size() < groupSize * subvolumes_.floats())
            groupMemory_ = Scratch(groupSize * subvolumes_.floats());
        // A task takes several views, so that it uses each subvolume several times while that is in its cache.
        const auto viewParts = Range{0, std::ssize(lines.bundles) / bundlesPerView()}.split(16);
        const Index partsPerView = ceilDiv(4 * threadCount(), std::ssize(viewParts));
        const auto columnParts = Range{0, bundlesPerView()}.split(ceilDiv(bundlesPerView(), partsPerView));

        forEachBatch(std::ssize(boxes), groupSize, progress, [&](Range group) {
            std::vector<Subvolume> subvolumes(group.size());
            forEachTask(group.size(), [&](Index k) {
                subvolumes[k] = subvolumes_.clearedSubvolume(boxes[group.begin + k],
                                                             groupMemory_.data() + k * subvolumes_.floats());
                for (const Lines& copy : subvolumes_.copiesOf(subvolumes[k])) copyToLines(volume_, subvolumes[k], copy);
            });
            forEachTask(std::ssize(viewParts) * std::ssize(columnParts), progress, [&](Index task) {
                const Range views = viewParts[task / std::ssize(columnParts)],
                            columns = columnParts[task % std::ssize(columnParts)];
                for (const Subvolume& subvolume : subvolumes)
                    for (Index view = views.begin; view < views.end; ++view)
                        crossSubvolume(how_, subvolume, lines.part(columns.shifted(view * bundlesPerView())));
            });
        });
    }

    SubvolumePass how_;
    const ProjectorTask& task_;
    Block volume_, stack_;
    SubvolumeLayout subvolumes_;
    std::vector<Range> bundleColumns_;
    Index pitch_ = 0, viewsPerBatch_ = 0;
    std::vector<Bundle> bundles_;
    Scratch lines_, groupMemory_;
};

}  // namespace

void runUprightProjector(Pass pass, Method method, const ProjectorTask& task, const Block& volume, const Block& stack,
                         Progress& progress) {
    UprightProjector(pass, method, task, volume, stack).run(progress);
}

}  // namespace tomodesk::cpu
