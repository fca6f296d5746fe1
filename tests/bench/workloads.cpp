#include "workloads.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "engine/backend/devices.hpp"
#include "engine/corrections/prepared_scan.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/operator/operator.hpp"
#include "engine/run/preview/previewer.hpp"
#include "engine/run/runner.hpp"
#include "kernels/base/errors.hpp"
#include "spot_checks.hpp"

namespace tomodesk::bench {
namespace {

/// White noise about zero, the hardest input for interpolation.
Array noise(Shape shape) {
    Array values = Array::allocate(shape);
    tbb::parallel_for(Index{0}, shape.planes, [&](Index plane) {
        std::seed_seq seed{plane};
        std::minstd_rand random(seed);
        std::generate_n(values.block().row(plane, 0), shape.planeSize(), [&] { return random() * 0x1p-30f - 1; });
    });
    return values;
}

Shape cube(Index size) {
    return {size, size, size};
}

double medianSeconds(int repeats, const std::function<void()>& work) {
    work();
    std::vector<double> times;
    for (int k = 0; k < repeats; ++k) {
        const auto start = std::chrono::steady_clock::now();
        work();
        times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

/// A scan of noise, as a user's job would be.
class Scene {
public:
    Scene(const Settings& settings, const std::string& beam, Shape stack)
        : repeats_(settings.repeats), input_(noise(stack)) {
        const bool cone = beam != "parallel";
        const Index size = stack.columns;
        set(keys::device, settings.device)
            .set(keys::precision, settings.precision)
            .set(keys::values, "attenuation")
            .set(keys::beam, beam);
        set(keys::angles, fmt::format("0:{}", (cone ? 360.0 : 180.0) / stack.planes))
            .set(keys::pixelSize, cone ? 2 : 1);
        if (cone) set(keys::sourceAxis, 2 * size).set(keys::sourceDetector, 4 * size);
        job_.setFrames(input_);
        backend_ = runner_.backend(job_);
    }

    Scene& set(const Option& option, const auto& value) {
        job_.setText(option, fmt::to_string(value));
        return *this;
    }

    Scene& tilted() { return set(keys::tilt, 0.5).set(keys::center, middle() + 7.3); }

    /// The fan is 53 degrees wide.
    Scene& wide() {
        return set(keys::sourceAxis, input_.shape().columns).set(keys::sourceDetector, 2 * input_.shape().columns);
    }

    /// Two turns that rise by half the volume's height.
    Scene& helical() {
        return set(keys::angles, fmt::format("0:{}", 720.0 / input_.shape().planes))
            .set(keys::helicalPitch, input_.shape().rows / 4);
    }

    Scene& grid(Index size, double voxel) {
        return set(keys::size, fmt::format("{0}x{0}x{0}", size)).set(keys::voxelSize, voxel);
    }

    Measurement fbp(bool onDevice) {
        if (onDevice) job_.setFrames(uploaded());
        const ResolvedJob job = runner_.opener.open(job_).resolved;
        const Array volume = onDevice ? backend_->allocate(job.grid.size) : Array::zeros(job.grid.size);
        const double seconds = timed([&] { runner_.reconstruct(job_, progress_, {volume}); });
        return {
            .seconds = seconds,
            .error = fbpError(workspaceOf(job), job.geometry, job.grid, input_, fetched(volume), filterSettings(job)),
            .updates = updatesOf(job)};
    }

    /// From counts, with the flat, zingers and rings.
    Measurement correctedFbp() {
        Workspace(openBackend("cpu")).apply(Rescale{.factor = 10, .offset = 990}, {input_});
        set(keys::values, "intensity").set(keys::flat, 1000).set(option("zingers"), "auto").set(keys::rings, "auto");
        const Array volume = Array::zeros(input_.shape());
        const double seconds = timed([&] { runner_.reconstruct(job_, progress_, {volume}); });
        for (const auto& [stage, taken] : progress_.seconds())
            fmt::print(stderr, "  {} {:.3f} s a run\n", stage, taken / (repeats_ + 1));
        const ResolvedJob job = runner_.opener.open(job_).resolved;
        const PreparedScan onHost(
            input_,
            {.flat = {1000}, .corrections = Corrections().set(correction::zingers, {0.1}).set(correction::rings, {3})},
            progress_);
        return {seconds, fbpError(workspaceOf(job), job.geometry, job.grid, onHost.load(progress_), volume)};
    }

    Measurement applyOperator(bool transposed, ProjectorKind kind = ProjectorKind::Direct) {
        const ResolvedJob job = runner_.opener.open(job_).resolved;
        const Workspace workspace = workspaceOf(job).withProjector(kind);
        const auto system = makeProjector(workspace, job.geometry, job.grid);
        const Array values = transposed || job.grid.size == input_.shape() ? input_ : noise(job.grid.size);
        const Array from = Workspace(backend_).adopt(values),
                    to = backend_->allocate(transposed ? job.grid.size : input_.shape());
        const auto apply = transposed ? &Operator::backproject : &Operator::project;
        const double seconds = timed([&] { (*system.*apply)(from, to, progress_); });
        return {.seconds = seconds,
                .error = (transposed ? backprojectionError : projectionError)(workspace, job.geometry, job.grid, values,
                                                                              fetched(to)),
                .updates = updatesOf(job)};
    }

    /// The cost of one more, so that set-up drops out.
    Measurement iteration(const std::string& algorithm) {
        constexpr int few = 1, many = 11;
        const Array data = uploaded(), volume = backend_->allocate(input_.shape());
        job_.setFrames(data);
        std::vector<double> residuals;
        const auto secondsFor = [&](int iterations) {
            set(keys::algorithm, algorithm).set(keys::iterations, iterations);
            return timed([&] { residuals = runner_.reconstruct(job_, progress_, {volume}).residuals; });
        };
        const double setUp = secondsFor(few), seconds = (secondsFor(many) - setUp) / (many - few);
        require(residuals.back() < residuals.front(), "the residual falls");

        const ResolvedJob job = runner_.opener.open(job_).resolved;
        // Layers have no exact precision.
        const bool inLayers = makeProjector(workspaceOf(job), job.geometry, job.grid)->inLayers();
        const Workspace exact = inLayers ? workspaceOf(job) : Workspace(backend_, Precision::exact);
        const Array dataTerm = backend_->allocate(input_.shape());
        makeProjector(exact, job.geometry, job.grid)->project(volume, dataTerm, progress_);
        exact.apply(Axpby{.a = 1, .b = -1}, {dataTerm, data});
        return {seconds, std::abs(residuals.back() / std::sqrt(exact.apply(Dot{}, {dataTerm, dataTerm})) - 1)};
    }

    /// The slowest of a level, an upright and an oblique plane.
    Measurement liveSlice(bool centreChanges) {
        const Index size = input_.shape().columns;
        const double half = std::sqrt(0.5);
        const std::array<Vec3, 3> level{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, upright{{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}},
            oblique{{{1, 0, 0}, {0, half, half}, {0, -half, half}}};
        Measurement worst{};
        for (const auto& axes : {level, upright, oblique}) {
            Grid plane{{size, size, 1}, {1, 1, 1}, (axes[0] + axes[1]) * -middle(), axes};
            Array slice;
            int edits = 0;
            const auto edit = [&] {
                if (centreChanges)
                    set(keys::center, middle() + 0.3 * ++edits);
                else
                    plane.origin = plane.origin + axes[2] * (size / 20.0);
                slice = previewer_.preview(job_, {&plane, 1}, Detail::full, progress_).front();
            };
            edit();
            worst.seconds = std::max(worst.seconds, timed(edit));
            worst.error = std::max(
                fbpError(Workspace(backend_), runner_.opener.open(job_).resolved.geometry, plane, input_, slice),
                worst.error);
        }
        return worst;
    }

private:
    static double updatesOf(const ResolvedJob& job) { return 1.0 * job.grid.size.count() * job.geometry.viewCount(); }
    /// With the projector that the pipeline reconstructs with.
    Workspace workspaceOf(const ResolvedJob& job) const {
        return Workspace(backend_, precision(job)).withProjector(projectorKind(job));
    }
    double middle() const { return 0.5 * (input_.shape().columns - 1); }

    double timed(const std::function<void()>& work) const {
        return medianSeconds(repeats_, [&] { work(), backend_->finish(); });
    }

    Array uploaded() const { return Workspace(backend_).adopt(input_); }

    Array fetched(const Array& array) const {
        if (array.inHostMemory()) return array;
        Array copy = Array::allocate(array.shape());
        backend_->copy(array, copy);
        return copy;
    }

    int repeats_;
    Array input_;
    Runner runner_;
    Previewer previewer_;
    Job job_;
    Progress progress_;
    std::shared_ptr<Backend> backend_;
};

}  // namespace

std::vector<Workload> workloads(const Settings& settings) {
    const auto scene = [settings](const std::string& beam) { return Scene(settings, beam, cube(settings.size)); };
    const auto live = [settings] { return Scene(settings, "cone", cube(settings.size)); };
    const Index size = settings.size, odd = size * 1000 / 1024;
    const auto fan = [=] { return Scene(settings, "fan", {2 * size, 1, 2 * size}); };
    std::vector<Workload> all{
        {"cone fdk on the GPU", [=] { return scene("cone").fbp(true); }},
        {"cone fdk tilted", [=] { return scene("cone").tilted().fbp(true); }},
        {"cone fdk host to host", [=] { return scene("cone").fbp(false); }},
        {"cone fdk host to host, corrected", [=] { return scene("cone").correctedFbp(); }},
        {"parallel fbp on the GPU", [=] { return scene("parallel").fbp(true); }},
        {"cone slice after a plane moves", [=] { return live().liveSlice(false); }},
        {"cone slice after the centre changes", [=] { return live().liveSlice(true); }},
        {"tilted cone project", [=] { return scene("cone").tilted().applyOperator(false); }},
        {"tilted cone backproject", [=] { return scene("cone").tilted().applyOperator(true); }},
        {"helical cone project", [=] { return scene("cone").helical().grid(size, 1).applyOperator(false); }},
        {"helical cone backproject", [=] { return scene("cone").helical().grid(size, 1).applyOperator(true); }},
        {"odd sizes fdk", [=] { return Scene(settings, "cone", {odd, odd, size * 1201 / 1024}).fbp(true); }},
        {"tall sample fdk", [=] { return scene("cone").set(keys::sampleOverhang, "both").fbp(true); }},
        {"wide sample fdk", [=] { return scene("cone").set(keys::sampleWidth, 1.3 * size).fbp(true); }},
        {"wide cone fdk", [=] { return scene("cone").wide().fbp(true); }},
        {"half voxels fdk", [=] { return scene("cone").grid(size, 0.5).fbp(true); }},
        {"double voxels fdk", [=] { return scene("cone").grid(size / 2, 2).fbp(true); }},
        {"one fan slice", [=] { return fan().fbp(true); }},
        {"fan slice project", [=] { return fan().applyOperator(false); }},
        {"fan slice backproject", [=] { return fan().applyOperator(true); }},
        {"skipping fdk", [=] { return scene("cone").set(keys::outside, "skip").fbp(true); }},
        {"skipping parallel fbp", [=] { return scene("parallel").set(keys::outside, "skip").fbp(true); }},
        {"direct fdk", [=] { return scene("cone").set(keys::projector, "direct").fbp(true); }},
        {"exact fdk", [=] { return scene("cone").set(keys::precision, "exact").fbp(true); }},
        {"small fdk host to host", [=] { return Scene(settings, "cone", cube(size / 8)).fbp(false); }},
        {"parallel fourier on the GPU", [=] { return scene("parallel").set(keys::algorithm, "fourier").fbp(true); }},
    };
    std::ranges::copy(shapingWorkloads(settings), std::back_inserter(all));
    for (const auto& [direction, transposed] : {std::pair{"project", false}, {"backproject", true}}) {
        // Layers have no exact precision, and need room between the source and the grid.
        if (settings.precision == "exact" || size < 32) break;
        const auto inLayers = [=](Scene& scan) { return scan.applyOperator(transposed, ProjectorKind::Layered); };
        all.push_back(
            {fmt::format("layered cone {}", direction), [=] { return inLayers(scene("cone").grid(size, 1)); }});
        all.push_back(
            {fmt::format("layered tilted cone {}", direction), [=] { return inLayers(scene("cone").tilted()); }});
        all.push_back({fmt::format("layered helical cone {}", direction),
                       [=] { return inLayers(scene("cone").helical().grid(size, 1)); }});
    }
    for (const auto& [words, times] : {std::pair{"twice", 2}, {"four times", 4}})
        for (const std::string algorithm : {"fbp", "fourier"})
            all.push_back({fmt::format("parallel {} {} as wide", algorithm, words), [=] {
                               const Shape stack{times * size, size / 2 / times, times * size};
                               return Scene(settings, "parallel", stack)
                                   .set(keys::algorithm, algorithm)
                                   .set(keys::projector, "direct")
                                   .fbp(true);
                           }});
    for (const std::string beam : {"cone", "parallel"}) {
        all.push_back({beam + " project", [=] { return scene(beam).applyOperator(false); }});
        all.push_back({beam + " backproject", [=] { return scene(beam).applyOperator(true); }});
        for (const std::string algorithm : {"sirt", "cgls"})
            all.push_back({fmt::format("{} {} iteration", beam, algorithm),
                           [=] { return Scene(settings, beam, cube(settings.size / 2)).iteration(algorithm); }});
    }
    return all;
}

}  // namespace tomodesk::bench
