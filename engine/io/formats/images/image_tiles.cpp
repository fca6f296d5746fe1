#include "engine/io/formats/images/image_stack.hpp"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "engine/core/host_memory.hpp"
#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

class TiledStorage final : public ReadOnlyStorage {
public:
    TiledStorage(Shape shape, Shape tile, Index cacheBytes, LoadTile load)
        : shape_(shape),
          tile_(tile),
          across_(ceilDiv(shape.columns, tile.columns)),
          down_(ceilDiv(shape.rows, tile.rows)),
          load_(std::move(load)) {
        constexpr Index bookkeepingBytes = 256;
        const Index fitting = cacheBytes / (tile.bytes() + bookkeepingBytes), layer = across_ * down_;
        // Each thread may be in a layer of its own, and no more is of use.
        mostKept_ = std::max(across_, std::min(fitting, layer * (tbb::this_task_arena::max_concurrency() + 1)));
        if (tile.planes > 1 && mostKept_ < layer)
            joint_ = {shape.columns, std::max(mostKept_ / across_ / 2, Index{1}) * tile.rows,
                      std::min(tile.planes, shape.planes)};
    }

    bool decodesWholePlanes() const override { return 2 * tile_.rows > shape_.rows; }
    std::optional<Shape> jointBlock() const override { return joint_; }

    void readRows(Index plane, Range rows, float* to) const override {
        const Index first = rows.begin / tile_.rows * across_, count = ceilDiv(rows.end, tile_.rows) * across_ - first;
        // Threads on neighboring planes set out from different tiles, or all would wait for the same one.
        const Index start = count * (plane * 7 % 16) / 16;
        for (Index step = 0; step < count; ++step) {
            const Index number = first + (start + step) % count;
            const Vector3<Index> at{number % across_, number / across_, plane / tile_.planes};
            const std::shared_ptr<const Tile> tile = loaded(at);
            const Index top = at.y * tile_.rows, left = at.x * tile_.columns;
            for (Index row = std::max(top, rows.begin); row < std::min(top + tile_.rows, rows.end); ++row)
                std::copy_n(&tile->values[(plane % tile_.planes * tile_.rows + row - top) * tile_.columns],
                            std::min(tile_.columns, shape_.columns - left),
                            to + (row - rows.begin) * shape_.columns + left);
        }
    }

private:
    using Key = std::array<Index, 3>;
    struct Tile {
        std::mutex loading;
        std::unique_ptr<float[]> values;
        std::list<Key>::iterator use;
    };

    std::shared_ptr<Tile> kept(const Key& key) const {
        const std::scoped_lock lock(mutex_);
        std::shared_ptr<Tile>& tile = tiles_[key];
        if (tile) {
            uses_.splice(uses_.begin(), uses_, tile->use);
            return tile;
        }
        tile = std::make_shared<Tile>();
        tile->use = uses_.insert(uses_.begin(), key);
        for (; std::ssize(uses_) > mostKept_; uses_.pop_back()) tiles_.erase(uses_.back());
        return tile;
    }

    std::shared_ptr<const Tile> loaded(Vector3<Index> at) const {
        const std::shared_ptr<Tile> tile = kept({at.z, at.y, at.x});
        const std::scoped_lock lock(tile->loading);
        if (!tile->values) {
            auto values = std::make_unique_for_overwrite<float[]>(tile_.count());
            // Isolated, or a thread that waits inside could take up a read of this very tile.
            tbb::this_task_arena::isolate([&] { load_(at, values.get()); });
            tile->values = std::move(values);
        }
        return tile;
    }

    Shape shape_, tile_;
    Index across_, down_, mostKept_;
    std::optional<Shape> joint_;
    LoadTile load_;
    mutable std::mutex mutex_;
    mutable std::map<Key, std::shared_ptr<Tile>> tiles_;
    /// The latest first.
    mutable std::list<Key> uses_;
};

}  // namespace

Index usualCacheBytes() {
    return static_cast<Index>(installedMemory() / 8);
}

Array tiledArray(Shape shape, Shape tile, Index cacheBytes, LoadTile load) {
    return {std::make_shared<TiledStorage>(shape, tile, cacheBytes, std::move(load)), shape};
}

}  // namespace tomodesk
