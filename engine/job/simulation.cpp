#include "engine/job/simulation.hpp"

#include <random>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/phantom.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

constexpr double openBeam = 50000, sourceAxis = 100, sourceDetector = 200;

/// Intensities that are computed as they are read, so that a scan of any size takes no memory.
class SimulatedFrames final : public ReadOnlyStorage {
public:
    SimulatedFrames(std::vector<Ellipsoid> phantom, Geometry geometry, double noise, unsigned seed)
        : phantom_(std::move(phantom)), geometry_(std::move(geometry)), noise_(noise), seed_(seed) {}

    void readRows(Index view, Range rows, float* to) const override {
        projectPhantom(phantom_, geometry_, view, rows, to);
        for (Index row = rows.begin; row < rows.end; ++row, to += geometry_.columns) {
            const std::span line(to, geometry_.columns);
            for (float& value : line) value = static_cast<float>(openBeam) * std::exp(-value);
            if (noise_ > 0) addNoise(line, view, row);
        }
    }

private:
    /// Each row has a generator of its own, so the order of reading doesn't matter.
    void addNoise(std::span<float> line, Index view, Index row) const {
        std::seed_seq seeds{Index{seed_}, view, row};
        std::minstd_rand generator(seeds);
        std::normal_distribution<float> normal(0, static_cast<float>(noise_ * std::sqrt(openBeam)));
        for (float& value : line) value = std::max(value + normal(generator) * std::sqrt(value), 1.f);
    }

    std::vector<Ellipsoid> phantom_;
    Geometry geometry_;
    double noise_;
    unsigned seed_;
};

template <class T>
T chosen(const Job& settings, std::string_view name, std::optional<T> fallback = {}) {
    if (const Value* value = settings.find(name)) return std::get<T>(*value);
    return fallback ? *fallback : std::get<T>(option(name).fallback.value());
}

/// The scanner whose field of view is as wide as the phantom.
Job scannerFor(const std::string& beam, Shape shape) {
    const bool parallel = beam == "parallel";
    Job job;
    job.set("beam", beam).set("angles", Numbers{0, (parallel ? 180.0 : 360.0) / shape.planes}).set("flat", openBeam);
    job.set("pixel-size", phantomWidth / shape.columns * (parallel ? 1 : sourceDetector / sourceAxis));
    if (!parallel) job.set("source-axis", sourceAxis).set("source-detector", sourceDetector);
    return job;
}

}  // namespace

std::filesystem::path simulatedProjections(const std::filesystem::path& jobFile) {
    return jobFile.parent_path() / (jobFile.stem().string() + "-projections.mha");
}

Job simulateScan(const Job& settings, const std::filesystem::path& jobFile, Progress& progress) {
    for (const auto& [name, value] : settings.values())
        if (!option(name).belongsTo(Command::simulate))
            throw OptionError(name, "a simulation doesn't take this option");
    if (!isJobFile(jobFile)) throw InputError("{}: the name of a job file must end in .json", jobFile.string());
    const auto detector = chosen<Numbers>(settings, "detector", Numbers{192, 192});
    const double views = chosen<double>(settings, "views", std::round(1.5 * detector[0]));
    const Shape shape{static_cast<Index>(detector[0]), static_cast<Index>(detector[1]), static_cast<Index>(views)};
    const double error = chosen<double>(settings, "center-error");
    if (std::abs(error) > 0.5 * shape.columns)
        throw OptionError("center-error", "{} puts the axis off the detector's {} columns", error, shape.columns);
    const std::filesystem::path projections = simulatedProjections(jobFile);
    checkOutputFile(jobFile, 0, true);
    checkVolumeOutput(projections, shape, true);

    Job job = scannerFor(chosen<std::string>(settings, "beam", "cone"), shape);
    const ResolvedJob truth =
        resolveJob(Job(job).set("center", 0.5 * (shape.columns - 1) + error), Command::reconstruct, shape, {});
    truth.check();
    const auto frames = std::make_shared<SimulatedFrames>(loadPhantom(chosen<std::string>(settings, "phantom")),
                                                          truth.geometry, chosen<double>(settings, "noise") / 100,
                                                          static_cast<unsigned>(chosen<double>(settings, "seed")));
    const double pixel = truth.circular->pixelWidth;
    progress.beginStage("simulate");
    writeVolume(projections, Array(frames, shape), Grid::centred(shape, {pixel, pixel, 1}), true, progress);
    job.setScan(projections);
    saveJob(job, jobFile);
    return job;
}

}  // namespace tomodesk
