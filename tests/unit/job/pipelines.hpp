#pragma once

#include "engine/io/volume.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/run/preview/previewer.hpp"
#include "engine/run/runner.hpp"
#include "support.hpp"
#include "tests/reference/phantom.hpp"

namespace tomodesk {

inline const reference::Phantom phantom{{{0, 0, 0}, {11, 9, 30}, 0.02}, {{4, 2, 1}, {3, 3, 3}, 0.05}};

inline double difference(const Array& values, const Array& right) {
    return reference::relativeError(reference::valuesOf(values), reference::valuesOf(right));
}

inline std::vector<std::string> stagesOf(const Progress& progress) {
    std::vector<std::string> names;
    for (const auto& stage : progress.seconds()) names.push_back(stage.first);
    return names;
}

/// A tilted, off-center cone-beam scan in a file, as intensities.
class Pipelines : public InScratchFolder {
protected:
    Pipelines() { scan({32, 16, 48}); }

    void scan(Shape shape, double flat = 1000) {
        job = with(Job("scan.mha"), {{"source-axis", "150"},
                                     {"source-detector", "300"},
                                     {"tilt", "1"},
                                     {"flat", "1000"},
                                     {"precision", "exact"},
                                     {"device", "cpu"}});
        job.set(keys::pixelSize, 64.0 / shape.columns).set(keys::center, 0.5 * shape.columns + 0.3);
        job.set(keys::angles, Numbers{10, 360.0 / shape.planes});
        const ResolvedJob resolved = resolveJob(job, Command::reconstruct, shape, {});
        grid = resolved.grid;
        reference::Values values = reference::lineIntegrals(phantom, resolved.geometry, 1);
        integrals = reference::arrayOf(values, shape);
        for (double& value : values) value = flat * std::exp(-value);
        save("scan.mha", reference::arrayOf(values, shape));
    }
    void save(const std::filesystem::path& file, const Array& values) {
        writeVolume(file, values, Grid::centred(values.shape(), {1, 1, 1}), true, progress);
    }
    Reconstruction headless(const Job& other) { return Runner().reconstruct(other, progress); }
    std::vector<std::string> stagesOfPreview(const Job& other, Index plane) {
        Progress own;
        previewer.preview(other, std::vector{grid.slab({plane, plane + 1})}, Detail::full, own);
        return stagesOf(own);
    }

    Job job;
    Grid grid;
    Array integrals;
    Runner runner{Runner::Use::interactive};
    Previewer previewer;
    Progress progress;
};

}  // namespace tomodesk
