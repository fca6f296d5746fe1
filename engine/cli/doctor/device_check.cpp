#include <array>
#include <cmath>

#include "engine/backend/cuda_backend.hpp"
#include "engine/backend/cuda_inventory.hpp"
#include "engine/backend/devices.hpp"
#include "engine/cli/doctor/checks.hpp"
#include "engine/job/phantom.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/run/runner.hpp"

namespace tomodesk {
namespace {

using Volumes = std::vector<std::vector<float>>;

/// Between them they run both filters, both kinds of FBP kernel, both projectors and the vector arithmetic.
struct Trial {
    std::string beam, algorithm, precision = "fast";
};
/// Short rows go through cuFFT only at `exact`.
const std::array<Trial, 5> trials{
    {{"parallel", "fbp"}, {"cone", "fbp"}, {"cone", "fbp", "exact"}, {"parallel", "sirt"}, {"cone", "sirt"}}};

constexpr Shape scanShape{32, 32, 48};
constexpr double radius = 10;
constexpr Ellipsoid ball{.center = {3, -2, 1}, .radii = {radius, radius, radius}, .attenuation = 0.05};
/// Relative L2: from the ball, away from its blurred surface, and of a card from the CPU.
constexpr double mostError = 0.1, mostDisagreement = 0.01;

Reconstruction reconstructBall(const Trial& trial, const std::string& device, Progress& progress) {
    const bool cone = trial.beam == "cone";
    Job job;
    job.set(keys::device, device)
        .set(keys::values, std::string("attenuation"))
        .set(keys::beam, trial.beam)
        .set(keys::algorithm, trial.algorithm)
        .set(keys::precision, trial.precision);
    job.set(keys::angles, Numbers{0, (cone ? 360.0 : 180.0) / scanShape.planes}).set(keys::pixelSize, cone ? 2.0 : 1.0);
    if (cone) job.set(keys::sourceAxis, 200.0).set(keys::sourceDetector, 400.0);
    if (methodNamed(trial.algorithm).iterative) job.set(keys::iterations, 20.0);
    const ResolvedJob resolved = resolveJob(job, Command::reconstruct, scanShape, {});
    resolved.check();
    const Array frames = Array::allocate(scanShape);
    for (Index view = 0; view < scanShape.planes; ++view)
        projectPhantom({&ball, 1}, resolved.geometry, view, {0, scanShape.rows}, frames.block().row(view, 0));
    Progress quiet({}, &progress);
    return Runner().reconstruct(job.setFrames(frames), quiet);
}

double relativeDifference(std::span<const float> values, std::span<const float> right) {
    double wrong = 0, whole = 0;
    for (std::size_t k = 0; k < right.size(); ++k) {
        wrong += std::pow(values[k] - right[k], 2);
        whole += std::pow(right[k], 2);
    }
    return std::sqrt(wrong / whole);
}

double errorFromBall(std::span<const float> values, const Grid& grid) {
    std::vector<float> found, right;
    const auto [columns, rows, planes] = grid.size;
    for (Index k = 0; k < std::ssize(values); ++k) {
        const Vec3 voxel{1.0 * (k % columns), 1.0 * (k / columns % rows), std::floor(1.0 * k / (columns * rows))};
        const Vec3 at = grid.position(voxel);
        const double depth = radius - length(at - ball.center);
        if (std::abs(depth) < 2 || std::hypot(at.x, at.y) > 0.45 * columns * grid.voxel.x) continue;
        found.push_back(values[k]);
        right.push_back(depth > 0 ? static_cast<float>(ball.attenuation) : 0);
    }
    return relativeDifference(found, right);
}

/// Throws if a volume is wrong. `right` may be empty.
Volumes runTrials(const std::string& device, const Volumes& right, Progress& progress) {
    Volumes volumes;
    for (const Trial& trial : trials) {
        const auto expect = [&](double difference, double most, std::string_view from) {
            if (difference <= most) return;
            throw std::runtime_error(fmt::format("{}-beam {} differs from {} by {:.3g}%", trial.beam, trial.algorithm,
                                                 from, 100 * difference));
        };
        const Reconstruction result = reconstructBall(trial, device, progress);
        std::vector<float> values = result.volume.values();
        expect(errorFromBall(values, result.grid), mostError, "the test object");
        if (!right.empty()) expect(relativeDifference(values, right[volumes.size()]), mostDisagreement, "the CPU's");
        volumes.push_back(std::move(values));
    }
    return volumes;
}

/// `trial` adds to what was found, and returns what the device lacks. It throws if the device fails.
template <class Work>
Check checkDevice(const std::string& device, Work trial) {
    Check check{.name = device};
    const auto fail = [&](std::string_view reason, const char* advice) {
        check.status = Check::Status::failed;
        check.found += fmt::format("It can't be used: {}.", reason);
        check.advice = advice;
    };
    try {
        if (const std::string lack = trial(check.found); lack.empty())
            check.found += "FBP and SIRT give the right volumes.";
        else
            fail(lack,
                 "A card needs compute capability 7.5, a current driver, and libcufft.so.12 (conda-forge's libcufft "
                 "for CUDA 13) on LD_LIBRARY_PATH. Else use --device cpu.");
    } catch (const Stopped&) {
        throw;
    } catch (const OutOfDeviceMemory& error) {
        fail(error.what(), "Other programs may hold the card; nvidia-smi lists them.");
    } catch (const std::exception& error) {
        fail(error.what(),
             "Update the driver, or build with this card's number in -DCMAKE_CUDA_ARCHITECTURES. If that doesn't help, "
             "use another --device, and report this output as a bug.");
    }
    return check;
}

}  // namespace

std::vector<Check> checkDevices(Progress& progress) {
    Volumes ofCpu;
    std::vector checks{checkDevice("cpu", [&](std::string& found) {
        const std::string name = openBackend("cpu")->name();
        found = name.substr(name.find('(') + 1, name.size() - name.find('(') - 2) + ". ";
        ofCpu = runTrials("cpu", {}, progress);
        return std::string();
    })};
    for (int card = 0; card < cudaDeviceCount(); ++card) {
        const std::string device = fmt::format("cuda:{}", card);
        checks.push_back(checkDevice(device, [&](std::string& found) {
            found = describeCudaCard(card) + ". ";
            std::string lack = whyCudaIsUnusable(card);
            if (lack.empty()) runTrials(device, ofCpu, progress);
            return lack;
        }));
    }
    return checks;
}

}  // namespace tomodesk
