#include "engine/volume/shelf.hpp"

#include "engine/core/file_storage.hpp"

namespace tomodesk {

Array Shelf::place(Index words) {
    const std::scoped_lock lock(mutex_);
    if (Array onHost = memory_.allocateOnHost({1, words, 1})) return onHost;
    if (free_.shape().rows < words) {
        constexpr Index leastFileWords = Index{1} << 20;
        free_ = scratchArray(memory_.scratch(), {1, std::max({words, leastFileWords, fileWords_ / 4}), 1});
        fileWords_ += free_.shape().rows;
    }
    Array taken = free_.rows({0, words});
    free_ = free_.rows({words, free_.shape().rows});
    return taken;
}

}  // namespace tomodesk
