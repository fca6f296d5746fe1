#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <random>
#include <vector>

#include "engine/geometry/circular_scan.hpp"
#include "engine/geometry/grid.hpp"
#include "kernels/base/array.hpp"

namespace tomodesk::cpu {

/// Runs `check` with each instruction set that this processor has.
template <class Check>
void forEachInstructionSet(const Check& check) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        check();
    }
    hwy::SetSupportedTargetsForTest(0);
}

/// However many cores there are.
template <class Work>
auto onThreads(int threads, const Work& work) {
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute(work);
}

class Random {
public:
    explicit Random(int seed) : engine_(seed) {}

    double real(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
    int whole(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }

    /// White noise, in an array whose planes have gaps between them.
    Array noise(Shape shape) {
        std::vector<float> values(shape.count());
        for (float& value : values) value = static_cast<float>(real(-1, 1));
        Array array = Array::zeros({shape.columns, shape.rows + 1, shape.planes}).rows({0, shape.rows});
        array.write(values.data());
        return array;
    }

    /// With pixels of 1 mm at the axis, and views at multiples of 45 degrees and at any angle.
    CircularScan scan(Beam beam, Shape stack) {
        CircularScan scan{.beam = beam, .columns = stack.columns, .rows = stack.rows};
        for (Index view = 0; view < stack.planes; ++view)
            scan.angles.push_back(view % 2 == 0 ? real(0, 360) : 45.0 * whole(0, 7));
        if (beam != Beam::parallel) {
            scan.sourceAxis = 90;
            scan.sourceDetector = 180;
            scan.pixelWidth = 2;
        }
        if (beam == Beam::cone) scan.pixelHeight = 2;
        scan.center = static_cast<double>(stack.columns) / 2 + real(-3, 3);
        return scan;
    }

private:
    std::mt19937 engine_;
};

/// In the L2 norm.
inline double relativeError(const Array& found, const std::vector<double>& expected) {
    const std::vector<float> values = found.values();
    double error = 0, norm = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        error += (values[i] - expected[i]) * (values[i] - expected[i]);
        norm += expected[i] * expected[i];
    }
    return std::sqrt(error / norm);
}

inline std::vector<double> doubles(const Array& array) {
    const std::vector<float> values = array.values();
    return {values.begin(), values.end()};
}

inline Array copyOf(const Array& array) {
    Array copy = Random(0).noise(array.shape());
    copyValues(array, copy);
    return copy;
}

}  // namespace tomodesk::cpu
