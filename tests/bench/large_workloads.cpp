#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/io/volume.hpp"
#include "engine/run/runner.hpp"
#include "engine/run/speed_model.hpp"
#include "scene.hpp"

namespace tomodesk::bench {
namespace {

namespace fs = std::filesystem;

/// Runs one job with and without a limit on the card, on one scan and into one volume.
class Limited {
public:
    Limited(const Settings& settings, Index size, double gibibytesAt1024)
        : scene_(settings, {size, size, size}),
          volume_(Array::zeros(scene_.grid.size)),
          limit_(std::max(gibibytesAt1024 * std::pow(settings.size, 3), 4.0 * (1 << 20))) {}

    Measurement fdk(bool limited) {
        const double seconds = run(scene_.job, limited).first;
        return {seconds, scene_.errorOf(volume_), mostFdkError};
    }

    /// Of three iterations with their set-up. Its error is in the residual, against the first run's.
    Measurement sirt(bool limited) {
        const auto [seconds, residual] =
            run(Job(scene_.job).setText(keys::algorithm, "sirt").set(keys::iterations, 3.0), limited);
        if (firstResidual_ == 0) firstResidual_ = residual;
        return {seconds, std::abs(residual / firstResidual_ - 1)};
    }

private:
    std::pair<double, double> run(Job job, bool limited) {
        if (limited) job.set(keys::gpuMemoryLimit, limit_);
        Runner runner;
        job.setFrames(scene_.integrals);
        const auto backend = runner.backend(job);
        for (Index plane = 0; plane < volume_.shape().planes; ++plane)
            std::fill_n(volume_.block().row(plane, volume_.shape().rows / 2), volume_.shape().columns, NAN);
        Progress progress;
        const Stopwatch watch;
        const auto residuals = runner.reconstruct(job, progress, {volume_}).residuals;
        const double seconds = watch.seconds();
        const Index peak = backend->takePeakBytes();
        fmt::print(stderr, "  {:.2f} GiB of the card;", peak * 0x1p-30);
        for (const auto& [stage, taken] : progress.seconds()) fmt::print(stderr, " {} {:.2f} s", stage, taken);
        fmt::print(stderr, "\n");
        require(!limited || peak <= limit_, "the limit is kept");
        return {seconds, residuals.empty() ? 0 : residuals.back()};
    }

    Scene scene_;
    Array volume_;
    double limit_, firstResidual_ = 0;
};

/// From a folder of 16-bit TIFF files, which the file cache holds, to a MetaImage file that is on the disk.
class Streamed {
public:
    explicit Streamed(const Settings& settings)
        : scene_(settings, {settings.size, settings.size, settings.size}), volume_(Array::zeros(scene_.grid.size)) {
        std::string name = fs::path(settings.folder) / "tomodesk-bench-XXXXXX";
        require(mkdtemp(name.data()) != nullptr, "--folder can be written");
        folder_ = name;
        writeVolume({.path = folder_ / "frames", .type = OutputType::uint16, .window = {{0, 2}}}, scene_.integrals,
                    scene_.grid, progress_);
        scene_.job.setFrames(scene_.integrals);
        runner_.reconstruct(scene_.job, progress_, {volume_});
    }
    ~Streamed() {
        std::error_code ignored;
        fs::remove_all(folder_, ignored);
    }

    Measurement read() {
        return timed([&] { copyInOrder(openScan(folder_ / "frames", progress_).frames, scene_.integrals, progress_); });
    }
    Measurement compute() {
        return timed([&] { runner_.reconstruct(scene_.job, progress_, {volume_}); });
    }
    Measurement write() {
        return timed([&] { writeVolume(folder_ / "written.mha", volume_, scene_.grid, true, progress_); });
    }
    Measurement all() {
        Job job = scene_.job;
        job.setScan(folder_ / "frames");
        const Stopwatch watch;
        job.outputs[keys::output] = folder_ / "streamed.mha";
        runner_.reconstruct(job, FileRun{}, progress_);
        return {watch.seconds(), scene_.errorOf(openVolume(folder_ / "streamed.mha", progress_).values), mostFdkError};
    }

private:
    Measurement timed(const std::function<void()>& work) const {
        const Stopwatch watch;
        work();
        return {watch.seconds(), scene_.errorOf(volume_), mostFdkError};
    }

    Scene scene_;
    Array volume_;
    fs::path folder_;
    Runner runner_;
    Progress progress_;
};

/// Its error is in pixels.
Measurement findCentre(const Settings& settings) {
    const Scene scene(settings, {2 * settings.size, 2 * settings.size, std::max<Index>(settings.size / 2, 90)}, 7.3);
    Runner runner;
    Progress progress;
    const Stopwatch watch;
    const double found =
        runner.opener.searched(Job(scene.job).setFrames(scene.integrals).setText(keys::center, "auto"), progress)
            .resolved.number(keys::center);
    return {watch.seconds(), std::abs(found - std::get<double>(*scene.job.find(keys::center))), 0.25};
}

}  // namespace

std::vector<Workload> largeWorkloads(const Settings& settings) {
    // Workloads in a row share what they work on, and only one such thing is in memory at a time.
    const auto kept = std::make_shared<std::pair<std::string, std::shared_ptr<void>>>();
    const auto sharing = [kept]<class Shared>(const std::string& name, std::type_identity<Shared>,
                                              const auto&... arguments) {
        return [=]() -> Shared& {
            if (kept->first != name) {
                kept->second.reset();
                *kept = {name, std::make_shared<Shared>(arguments...)};
            }
            return *static_cast<Shared*>(kept->second.get());
        };
    };
    const auto fdk = sharing("fdk", std::type_identity<Limited>(), settings, 2 * settings.size, 8.0);
    const auto sirt = sharing("sirt", std::type_identity<Limited>(), settings, settings.size, 4.0);
    const auto files = sharing("files", std::type_identity<Streamed>(), settings);
    std::vector<Workload> all{{"finding the centre", [=] { return findCentre(settings); }},
                              {"fdk with no limit", [=] { return fdk().fdk(false); }},
                              {"fdk under a limit", [=] { return fdk().fdk(true); }},
                              {"sirt with no limit", [=] { return sirt().sirt(false); }},
                              {"sirt under a limit", [=] { return sirt().sirt(true); }},
                              {"files: reading alone", [=] { return files().read(); }},
                              {"files: computing alone", [=] { return files().compute(); }},
                              {"files: writing alone", [=] { return files().write(); }},
                              {"files: all three", [=] { return files().all(); }}};
    std::ranges::copy(mendingWorkloads(settings), std::back_inserter(all));
    std::ranges::copy(seriesWorkloads(settings), std::back_inserter(all));
    return all;
}

}  // namespace tomodesk::bench
