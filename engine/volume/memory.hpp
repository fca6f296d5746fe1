// How work on a volume keeps within a memory limit. No result depends on the limit or on the number of threads.
#pragma once

#include <functional>

#include "engine/operator/budget.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// Copies share the count of what their arrays have taken.
class VolumeMemory {
public:
    /// The default is the usual share of what is free.
    explicit VolumeMemory(std::optional<double> limit = {}, std::filesystem::path scratch = Budget::usualScratch());

    /// With undefined values: in host memory while there is room, and else in a scratch file.
    Array allocate(Shape shape) const;
    /// Empty if there is no room.
    Array allocateOnHost(Shape shape) const;
    /// `values`, or a copy if they are compressed, so that any rows are cheap to read again and again.
    Array readable(const Array& values, Progress& progress) const;
    /// Calls work(0) to work(count - 1), in order, on as many threads as have room for `bytesEach`.
    void forEach(Index count, double bytesEach, Progress& progress, const std::function<void(Index)>& work) const;
    /// How many that is. Throws OptionError if there is room for none.
    int threadsFor(double bytesEach) const;
    const std::filesystem::path& scratch() const { return budget_.scratch; }

private:
    Budget budget_;
};

}  // namespace tomodesk
