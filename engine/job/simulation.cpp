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
T chosen(const Job& settings, const Key<T>& key) {
    return settings.get(key).value_or(std::get<T>(key.fallback.value()));
}

/// The scanner whose field of view is as wide as the phantom.
Job scannerFor(const std::string& beam, Shape shape) {
    const bool parallel = beam == "parallel";
    Job job;
    job.set(keys::beam, beam)
        .set(keys::angles, Numbers{0, (parallel ? 180.0 : 360.0) / shape.planes})
        .set(keys::flat, openBeam);
    job.set(keys::pixelSize, phantomWidth / shape.columns * (parallel ? 1 : sourceDetector / sourceAxis));
    if (!parallel) job.set(keys::sourceAxis, sourceAxis).set(keys::sourceDetector, sourceDetector);
    return job;
}

}  // namespace

std::filesystem::path simulatedProjections(const std::filesystem::path& jobFile) {
    return jobFile.parent_path() / (jobFile.stem().string() + "-projections.mha");
}

Job simulateScan(const Job& settings, const std::filesystem::path& jobFile, Progress& progress) {
    for (const auto& [name, value] : settings.values())
        if (!name->belongsTo(Command::simulate)) throw OptionError(name, "a simulation doesn't take this option");
    if (!isJobFile(jobFile)) throw InputError("{}: the name of a job file must end in .json", jobFile.string());
    const auto detector = settings.get(keys::detector).value_or(Numbers{192, 192});
    const double views = settings.get(keys::views).value_or(std::round(1.5 * detector[0]));
    const Shape shape{static_cast<Index>(detector[0]), static_cast<Index>(detector[1]), static_cast<Index>(views)};
    const double error = chosen(settings, keys::centerError);
    if (std::abs(error) > 0.5 * shape.columns)
        throw OptionError(keys::centerError, "{} puts the axis off the detector's {} columns", error, shape.columns);
    const std::filesystem::path projections = simulatedProjections(jobFile);
    checkOutputFile(jobFile, 0, true);
    checkVolumeOutput(projections, shape, true);

    Job job = scannerFor(settings.get(keys::beam).value_or("cone"), shape);
    const ResolvedJob truth =
        resolveJob(Job(job).set(keys::center, 0.5 * (shape.columns - 1) + error), Command::reconstruct, shape, {});
    truth.check();
    const auto frames = std::make_shared<SimulatedFrames>(loadPhantom(chosen(settings, keys::phantom)), truth.geometry,
                                                          chosen(settings, keys::noise) / 100,
                                                          static_cast<unsigned>(chosen(settings, keys::seed)));
    const double pixel = truth.circular->pixelWidth;
    progress.beginStage("simulate");
    writeVolume(projections, Array(frames, shape), Grid::centred(shape, {pixel, pixel, 1}), true, progress);
    job.setScan(projections);
    saveJob(job, jobFile);
    return job;
}

}  // namespace tomodesk
