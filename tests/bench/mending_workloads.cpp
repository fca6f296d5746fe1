// Whole runs from host to host that find a scan's fault and mend it.
#include <algorithm>
#include <random>

#include "engine/job/motion_table.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/run/runner.hpp"
#include "engine/run/speed_model.hpp"
#include "scene.hpp"

namespace tomodesk::bench {
namespace {

struct Run {
    Array volume;
    ResolvedJob found;
    double seconds = 0;

    Run(const Scene& scene, Job job) : volume(Array::zeros(scene.grid.size)) {
        std::fill_n(volume.block().data, volume.shape().count(), NAN);
        Runner runner;
        runner.backend(job.setFrames(scene.integrals));
        Progress progress;
        const Stopwatch watch;
        runner.reconstruct(job, progress, {volume});
        seconds = watch.seconds();
        found = runner.opener.open(job).resolved;
    }
};

Scene cube(const Settings& settings) {
    Scene scene(settings, {settings.size, settings.size, settings.size});
    scene.job.set(keys::tilt, 0.0);
    return scene;
}

Measurement plain(const Settings& settings) {
    const Scene scene = cube(settings);
    const Run run(scene, scene.job);
    return {run.seconds, scene.errorOf(run.volume), mostFdkError};
}

/// Its error is in the differences of the shifts between neighboring views, over their size.
Measurement motion(const Settings& settings) {
    const Scene scene = cube(settings);
    std::mt19937 random(1);
    std::normal_distribution<double> jitter(0, 0.5 + settings.size / 512.0);
    std::vector<ViewMotion> right(settings.size);
    for (ViewMotion& view : right) view = {jitter(random), jitter(random)};
    scene.retake(withMotion(scene.geometry, right));
    const Run run(scene, Job(scene.job).setText(keys::motion, "auto"));
    const std::vector<ViewMotion> found = appliedMotion(run.found);
    double error = 0, size = 0;
    for (std::size_t k = 1; k < right.size(); ++k)
        for (const auto way : {&ViewMotion::right, &ViewMotion::down}) {
            const double jump = right[k].*way - right[k - 1].*way;
            error += squared(found[k].*way - found[k - 1].*way - jump);
            size += squared(jump);
        }
    return {run.seconds, std::sqrt(error / size), 0.2};
}

/// Its error is the slant's, over the slant.
Measurement wholeGeometry(const Settings& settings) {
    constexpr double slant = 5;
    const Scene scene = cube(settings);
    Job job = scene.job;
    job.set(keys::slant, slant).set(keys::centerRow, 0.53 * settings.size).set(keys::tilt, 0.5);
    scene.retake(resolveJob(job, Command::reconstruct, scene.integrals.shape(), {}).geometry);
    for (const Key<double>* each : {&keys::center, &keys::tilt, &keys::centerRow, &keys::slant})
        job.setText(*each, "auto");
    const Run run(scene, job);
    return {run.seconds, std::abs(run.found.number(keys::slant) / slant - 1), 0.2};
}

/// Its error is halfway between two beads that harden the beam, over the attenuation there.
Measurement metal(const Settings& settings) {
    constexpr std::array beads{Ball{{-0.2, 0.1, 0}, 0.05, 120}, Ball{{0.1, 0.1, 0}, 0.05, 120}};
    const Scene scene = cube(settings);
    const Array shadow = Array::zeros(scene.integrals.shape());
    addBalls(scene.geometry, beads, shadow);
    float* values = scene.integrals.block().data;
    std::transform(values, values + shadow.shape().count(), shadow.block().data, values,
                   [](float rest, float bead) { return bead > 0 ? rest + 2 * std::log1p(bead / 2) : rest; });
    const Run run(scene, Job(scene.job).setText(keys::metal, "auto"));
    const auto at = scene.grid.indexAt((beads[0].middle + beads[1].middle) * (0.5 * settings.size)).as<Index>();
    const double between = run.volume.block().row(at.z, at.y)[at.x] * settings.size;
    return {run.seconds, std::abs(between - 1), 0.25};
}

}  // namespace

std::vector<Workload> mendingWorkloads(const Settings& settings) {
    return {{"mending: nothing", [=] { return plain(settings); }},
            {"mending: motion", [=] { return motion(settings); }},
            {"mending: the whole geometry", [=] { return wholeGeometry(settings); }},
            {"mending: metal", [=] { return metal(settings); }}};
}

}  // namespace tomodesk::bench
