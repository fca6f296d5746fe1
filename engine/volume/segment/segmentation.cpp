// Runs are joined into patches within each plane, and patches into pieces between planes.
#include "engine/volume/segment/segmentation.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "engine/core/host_memory.hpp"
#include "engine/volume/keys.hpp"
#include "engine/volume/segment/labeled_runs.hpp"
#include "engine/volume/slab_work.hpp"

namespace tomodesk {
namespace {

/// Union-find that threads may share. The root of a set is its least member, whatever the order of the joins.
class Sets {
public:
    explicit Sets(Index count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), Label{0}); }

    Label root(Label member) {
        for (Label above = parent(member).load(relaxed); above != member; above = parent(member).load(relaxed)) {
            const Label higher = parent(above).load(relaxed);
            if (higher != above) parent(member).store(higher, relaxed);
            member = higher;
        }
        return member;
    }

    void join(Label first, Label second) {
        while ((first = root(first)) != (second = root(second))) {
            Label later = std::max(first, second);
            if (parent(later).compare_exchange_weak(later, std::min(first, second), relaxed)) return;
        }
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    std::atomic_ref<Label> parent(Label member) { return std::atomic_ref(parents_[member]); }

    std::vector<Label> parents_;
};

/// Calls join(a, b) for the material of two rows that touches, if only by a corner.
template <class Join>
void joinMaterial(RunRow a, RunRow b, Join join) {
    for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
        if (a[i].begin <= b[j + 1].begin && b[j].begin <= a[i + 1].begin) join(a[i].label, b[j].label);
        (a[i + 1].begin < b[j + 1].begin ? i : j) += 2;
    }
}

/// The same for air that shares a face.
template <class Join>
void joinAir(RunRow a, RunRow b, Join join) {
    // Air k lies before the material k.
    const auto air = [](RunRow row, std::size_t k) { return k == 0 ? Run{-1, 0} : row[k - 1]; };
    const auto end = [](RunRow row, std::size_t k) { return k < row.size() ? row[k].begin : INT32_MAX; };
    for (std::size_t i = 0, j = 0; i <= a.size() && j <= b.size();) {
        if (air(a, i).begin < end(b, j) && air(b, j).begin < end(a, i)) join(air(a, i).label, air(b, j).label);
        (end(a, i) < end(b, j) ? i : j) += 2;
    }
}

/// A connected part of a plane or of the volume. They are numbered by their first voxels, and 0 is the outside.
struct Region {
    Index voxels = 0;
    /// What lies before its first voxel. In the volume, that is the piece that surrounds it.
    Label around = 0;
    bool material = false;
};

/// Appends a row's runs, each but the last with a label of its own. `flags` has room for 17 more than the columns.
void addRuns(const float* row, Range inside, float threshold, std::uint8_t* flags, std::vector<Run>& runs) {
    const Index count = inside.size();
    const std::size_t first = runs.size();
    row += inside.begin;
    flags[0] = 0;
#pragma omp simd
    for (Index x = 0; x < count; ++x) flags[x + 1] = row[x] >= threshold;
    std::fill_n(flags + count + 1, 16, 0);
    for (Index x = 0; x <= count; x += 8) {
        if (std::memcmp(flags + x, flags + x + 1, 8) == 0) continue;
        for (Index k = x; k < x + 8; ++k)
            if (flags[k] != flags[k + 1])
                runs.push_back({static_cast<std::int32_t>(inside.begin + k), static_cast<Label>(runs.size() + 1)});
    }
    if (runs.size() > first) runs.back().label = 0;
}

/// Labels the runs by their patches, and returns those.
std::vector<Region> findPatches(PlaneRuns& plane, Index rows) {
    Sets sets(std::ssize(plane.runs) + 1);
    const auto join = [&](Label a, Label b) { sets.join(a, b); };
    for (Index y = 0; y <= rows; ++y) {
        joinMaterial(plane.row(y - 1), plane.row(y), join);
        joinAir(plane.row(y - 1), plane.row(y), join);
    }
    std::vector<Region> patches(1);
    for (std::size_t k = 0; k < plane.runs.size(); ++k) {
        Label& label = plane.runs[k].label;
        const Label root = sets.root(label);
        if (root == label && root != 0) {
            label = patches.size();
            patches.push_back({0, k == 0 ? 0 : plane.runs[k - 1].label, k % 2 == 0});
        } else {
            label = root == 0 ? 0 : plane.runs[root - 1].label;
        }
        if (label != 0) patches[label].voxels += plane.runs[k + 1].begin - plane.runs[k].begin;
    }
    return patches;
}

class Labeling {
public:
    Labeling(Segmentation& result, const VolumeMemory& memory, Progress& progress)
        : result_(result), size_(result.grid.size), memory_(memory), progress_(progress), shelf_(memory) {}

    void run() {
        divide();
        joinPlanes();
        const SegmentSettings& settings = result_.settings;
        const auto isSpeck = [&](const Region& piece) { return piece.voxels < settings.smallestVoxels; };
        result_.specks = std::count_if(pieces_.begin() + 1, pieces_.end(), isSpeck);
        dissolve(isSpeck);
        checkBothPresent();
        if (settings.largestOnly) {
            const Region* largest = &*std::ranges::max_element(
                pieces_, {}, [](const Region& piece) { return piece.voxels * piece.material; });
            dissolve([&](const Region& piece) { return piece.material && &piece != largest; });
        }
        relabel();
        Index labeled = 0;
        for (const Region& piece : pieces_) {
            result_.pieces.push_back({piece.material, piece.voxels});
            labeled += piece.voxels;
        }
        result_.pieces[0].voxels += result_.selectedVoxels - labeled;
        result_.runs = runs_;
    }

private:
    double bytesEach() const { return 3 * planeBytes(size_); }
    Label patchAt(Index plane, Label label) const { return label == 0 ? 0 : firstPatch_[plane] + label; }

    void divide() {
        const Progress::Part part(progress_, 0, 0.8);
        const double wanted = result_.settings.threshold;
        const auto nearest = static_cast<float>(wanted);
        const float threshold = nearest >= wanted ? nearest : std::nextafter(nearest, INFINITY);
        std::atomic<Index> selected = 0;
        patches_.resize(size_.planes);
        memory_.forEach(size_.planes, bytesEach(), progress_, [&](Index z) {
            // A band stays in the cache between reading and comparing.
            constexpr Index bandFloats = Index{1} << 16;
            const Array& values = result_.values;
            std::vector<std::uint8_t> flags(size_.columns + 17);
            std::vector<float> buffer;
            PlaneRuns plane;
            Index voxels = 0;
            for (const Range band : Range{0, size_.rows}.split(ceilDiv(bandFloats, size_.columns))) {
                const float* rows = nullptr;
                for (Index y = band.begin; y < band.end; ++y, plane.endRow()) {
                    const Range inside = result_.settings.limit.columnsInside(result_.grid, z, y);
                    if (inside.empty()) continue;
                    if (rows == nullptr) rows = planeOf(values.rows(band), z, buffer);
                    addRuns(rows + (y - band.begin) * size_.columns, inside, threshold, flags.data(), plane.runs);
                    voxels += inside.size();
                }
            }
            patches_[z] = shelf_.put(findPatches(plane, size_.rows));
            runs_->set(z, plane, shelf_);
            selected += voxels;
        });
        result_.selectedVoxels = selected;
    }

    void joinPlanes() {
        const Progress::Part part(progress_, 0.8, 0.9);
        Index count = 0;
        for (const Shelved<Region>& patches : patches_) {
            firstPatch_.push_back(count);
            count += patches.size() - 1;
        }
        if (count >= INT32_MAX || count * Index{8 + sizeof(Region)} > installedMemory())
            throw OptionError(keys::threshold, "{:.6g} lies in the noise, and breaks the slices into {} pieces; use {}",
                              result_.settings.threshold, count, keys::denoise);
        Sets sets(count + 1);
        memory_.forEach(size_.planes + 1, bytesEach(), progress_, [&](Index z) {
            const LabeledRuns::Rows below = runs_->read(z - 1), above = runs_->read(z);
            std::pair<Label, Label> last{0, 0};
            const auto join = [&](Label a, Label b) {
                if (std::exchange(last, {a, b}) != std::pair(a, b)) sets.join(patchAt(z - 1, a), patchAt(z, b));
            };
            for (Index y = 0; y < size_.rows; ++y) {
                joinAir(below[y], above[y], join);
                for (Index near = y - 1; near <= y + 1; ++near) joinMaterial(below[y], above[near], join);
            }
        });
        pieceOf_.resize(count + 1);
        std::vector<Region> buffer;
        for (Index z = 0; z < size_.planes; ++z) {
            progress_.checkpoint();
            const std::span patches = patches_[z].read({0, patches_[z].size()}, buffer);
            for (Label label = 1; label < patches.size(); ++label) {
                const Label patch = patchAt(z, label), root = sets.root(patch);
                pieceOf_[patch] = root == patch ? pieces_.size() : pieceOf_[root];
                if (root == patch)
                    pieces_.push_back({0, pieceOf_[patchAt(z, patches[label].around)], patches[label].material});
                pieces_[pieceOf_[patch]].voxels += patches[label].voxels;
            }
        }
        patches_.clear();
    }

    /// Makes some pieces part of what surrounds them, and with them what they enclose of that kind.
    template <class Goes>
    void dissolve(Goes goes) {
        std::vector<Region> kept{pieces_[0]};
        std::vector<Label> fate(pieces_.size());
        for (std::size_t label = 1; label < pieces_.size(); ++label) {
            const Region& piece = pieces_[label];
            const Label around = fate[piece.around];
            const bool stays = piece.material != kept[around].material && !goes(piece);
            fate[label] = stays ? kept.size() : around;
            if (stays) kept.push_back({0, around, piece.material});
            kept[fate[label]].voxels += piece.voxels;
        }
        for (Label& label : pieceOf_) label = fate[label];
        pieces_ = std::move(kept);
    }

    void checkBothPresent() const {
        if (result_.selectedVoxels == 0)
            throw OptionError(result_.settings.limit.box ? keys::limitBox : keys::limitCylinder,
                              "the selection is empty: it holds no voxel of the volume");
        Index material = 0;
        for (const Region& piece : pieces_) material += piece.material ? piece.voxels : 0;
        if (material > 0 && material < result_.selectedVoxels) return;
        throw OptionError(keys::threshold, "all of the {} is {} {:.6g}{}, so there is no second material",
                          result_.settings.limit.selects() ? "selection" : "volume",
                          material == 0 ? "below" : "at or above", result_.settings.threshold,
                          result_.specks == 0 ? "" : fmt::format(", but for specks under {}", keys::smallest));
    }

    void relabel() {
        const Progress::Part part(progress_, 0.9, 1);
        memory_.forEach(size_.planes, bytesEach(), progress_, [&](Index z) {
            PlaneRuns plane;
            const LabeledRuns::Rows rows = runs_->read(z);
            for (Index y = 0; y < size_.rows; ++y, plane.endRow()) {
                Label last = 0;
                for (const Run run : rows[y])
                    if (const Label label = pieceOf_[patchAt(z, run.label)]; std::exchange(last, label) != label)
                        plane.runs.push_back({run.begin, label});
            }
            runs_->set(z, plane, shelf_);
        });
    }

    Segmentation& result_;
    Shape size_;
    const VolumeMemory& memory_;
    Progress& progress_;
    Shelf shelf_;
    std::shared_ptr<LabeledRuns> runs_ = std::make_shared<LabeledRuns>(size_);
    /// By plane.
    std::vector<Shelved<Region>> patches_;
    std::vector<Label> firstPatch_;
    /// By patch.
    std::vector<Label> pieceOf_;
    std::vector<Region> pieces_{Region{}};
};

}  // namespace

Segmentation segment(const Array& values, const Grid& grid, const SegmentSettings& settings, const VolumeMemory& memory,
                     Progress& progress) {
    require(values.shape() == grid.size, "the values have the grid's shape");
    Segmentation result{.values = values, .grid = grid, .settings = settings};
    Labeling(result, memory, progress).run();
    return result;
}

}  // namespace tomodesk
