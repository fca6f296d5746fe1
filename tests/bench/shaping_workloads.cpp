// On a ramp, which every step keeps, away from the volume's faces.
#include <oneapi/tbb/parallel_for.h>

#include <chrono>

#include "engine/core/quantile.hpp"
#include "engine/run/volume/shaping.hpp"
#include "engine/volume/shape/resampling.hpp"
#include "workloads.hpp"

namespace tomodesk::bench {
namespace {

constexpr Vec3 slope{1, -2, 0.5};

ShapedVolume ramp(Index size) {
    const Grid grid = Grid::centred({size, size, size}, Vec3{1, 1, 1} / size);
    const Array values = Array::allocate(grid.size);
    tbb::parallel_for(Index{0}, size * size, [&](Index line) {
        for (Index x = 0; x < size; ++x)
            values.block().data[line * size + x] =
                dot(slope, grid.position(Vector3<Index>{x, line % size, line / size}.as<double>()));
    });
    return {values, grid, "1/mm"};
}

Measurement shape(const Settings& settings, Job job) {
    const ShapedVolume source = ramp(settings.size);
    job.set(keys::size, Numbers(3, settings.size));
    ShapedVolume made;
    std::vector<double> seconds;
    for (int run = 0; run < settings.repeats; ++run) {
        made = {};
        Progress unheard;
        const auto start = std::chrono::steady_clock::now();
        made = shapeVolume(source, job, VolumeMemory(), unheard, Command::convert);
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    const Numbers turn = job.get(keys::turn).value_or(Numbers(3));
    const Vec3 turnedSlope = turnedGrid({.origin = slope}, {turn[0], turn[1], turn[2]}).origin;
    double error = 0;
    for (Index k = 3 * settings.size / 8; k < 5 * settings.size / 8; ++k) {
        const double right = dot(turnedSlope, made.grid.position(Vec3{1, 1, 1} * k));
        error = std::max(error, std::abs(made.values.block().row(k, k)[k] - right));
    }
    return {median(seconds), error, 1e-5};
}

}  // namespace

std::vector<Workload> shapingWorkloads(const Settings& settings) {
    std::vector<Workload> all{{"shape turn", [=] { return shape(settings, Job().setText(keys::turn, "10,20,30")); }}};
    for (const std::string filter : {"gaussian", "median"})
        all.push_back({"shape " + filter, [=] { return shape(settings, Job().setText(keys::denoise, filter)); }});
    all.push_back({"shape bilateral", [=] {
                       return shape(settings, Job().setText(keys::denoise, "bilateral").set(keys::denoiseRange, 1.0));
                   }});
    return all;
}

}  // namespace tomodesk::bench
