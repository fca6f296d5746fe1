// Lists whose length depends on what a volume shows. They stay in memory while there is room, and else go to disk.
#pragma once

#include <mutex>
#include <span>

#include "engine/volume/memory.hpp"

namespace tomodesk {

/// A list that never changes. T is plain data made of four-byte words.
template <class T>
class Shelved {
public:
    static constexpr Index wordsEach = sizeof(T) / sizeof(float);
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(float) == 0);

    Shelved() = default;
    explicit Shelved(Array words) : words_(std::move(words)) {}

    Index size() const { return words_.shape().rows / wordsEach; }
    /// Where they lie in memory, or else a copy in `buffer`.
    std::span<const T> read(Range items, std::vector<T>& buffer) const {
        if (items.empty()) return {};
        if (words_.inHostMemory()) return {reinterpret_cast<const T*>(words_.block().data) + items.begin, count(items)};
        buffer.resize(items.size());
        words_.rows({items.begin * wordsEach, items.end * wordsEach}).read(reinterpret_cast<float*>(buffer.data()));
        return buffer;
    }

private:
    static std::size_t count(Range items) { return static_cast<std::size_t>(items.size()); }

    Array words_;
};

/// Many threads may use it at once. Its lists share a few scratch files, and may outlive it.
class Shelf {
public:
    explicit Shelf(VolumeMemory memory) : memory_(std::move(memory)) {}

    template <class T>
    Shelved<T> put(const std::vector<T>& items) {
        if (items.empty()) return {};
        const Array words = place(std::ssize(items) * Shelved<T>::wordsEach);
        words.write(reinterpret_cast<const float*>(items.data()));
        return Shelved<T>(words);
    }

private:
    Array place(Index words);

    VolumeMemory memory_;
    std::mutex mutex_;
    /// The free end of the latest scratch file, and the size of all of them.
    Array free_;
    Index fileWords_ = 0;
};

}  // namespace tomodesk
