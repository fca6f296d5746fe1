// What only the CUDA back end can get wrong: resources, transfers and concurrency. Run these under compute-sanitizer
// with --leak-check full as well.
#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "engine/backend/cuda_backend.hpp"
#include "engine/backend/devices.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "engine/operator/operator.hpp"
#include "kernels/base/errors.hpp"
#include "tests/reference/scans.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk {
namespace {

using namespace reference;

class Cuda : public testing::Test {
protected:
    void SetUp() override {
        if (usableDevices().size() < 2) GTEST_SKIP() << "this test needs a GPU, and there is none";
    }
};

/// Host arrays through FBP and both projectors, on scans that between them reach every kind of kernel.
Values exercise(const std::shared_ptr<Backend>& backend, Progress& progress) {
    constexpr Shape stack{21, 13, 6}, size{17, 18, 12};
    const Workspace workspace(backend);
    const Array data = arrayOf(noise(stack, 1), stack);
    Values all;
    const auto keep = [&](const Array& array) { std::ranges::copy(array.values(), std::back_inserter(all)); };
    for (const auto& [geometry, grid] : {std::pair{scanOf(Beam::parallel, stack), Grid::centred(size, {1, 1, 1})},
                                         {scanOf(Beam::cone, stack), Grid::centred(size, {1, 1, 1})},
                                         {scanOf(Beam::cone, stack), Grid::centred({17, 18, 2}, {1, 1, 1})}}) {
        const Array volume = Array::allocate(grid.size), projected = Array::allocate(stack);
        filteredBackprojection(workspace, planFbp(geometry, {}, progress), data, grid, volume, progress);
        const auto system = makeProjector(workspace, geometry, grid);
        system->project(volume, projected, progress);
        keep(volume);
        keep(projected);
        system->backproject(data, volume, progress);
        keep(volume);
        if (geometry.beam != Beam::parallel) continue;
        filteredBackprojection(workspace, planFbp(geometry, {.fourier = true}, progress), data, grid.slab({0, 3}),
                               volume.planes({0, 3}), progress);
        keep(volume);
    }
    return all;
}

Values exercise(const std::shared_ptr<Backend>& backend) {
    Progress progress;
    return exercise(backend, progress);
}

struct InjectedFailure : std::exception {};

TEST_F(Cuda, SurvivesTheFailureOfEachAllocationOrPlan) {
    const Values right = exercise(openBackend("cuda"));
    int failures = 0;
    for (bool failed = true; failed; failures += failed) {
        std::atomic<int> left = failures;
        std::shared_ptr<Backend> backend;
        failed = false;
        try {
            backend = makeCudaBackend(0, [&] {
                if (left-- == 0) throw InjectedFailure();
            });
            exercise(backend);
        } catch (const InjectedFailure&) {
            failed = true;
        }
        if (backend) {
            left = -1;
            ASSERT_LT(relativeError(exercise(backend), right), 1e-6) << "after acquisition " << failures << " failed";
        }
    }
    EXPECT_GT(failures, 50);
}

TEST_F(Cuda, GoesOnAfterRunningOutOfMemory) {
    const auto backend = openBackend("cuda");
    const Values right = exercise(backend);
    EXPECT_THROW(backend->allocate({1 << 16, 1 << 16, 1 << 10}), std::runtime_error);
    EXPECT_LT(relativeError(exercise(backend), right), 1e-6);
}

TEST_F(Cuda, GoesOnAfterAStop) {
    const auto backend = openBackend("cuda");
    const Values right = exercise(backend);
    Progress stopped;
    stopped.requestStop();
    EXPECT_THROW(exercise(backend, stopped), Stopped);
    EXPECT_LT(relativeError(exercise(backend), right), 1e-6);
}

TEST_F(Cuda, RunsJobsSideBySide) {
    const Values right = exercise(openBackend("cuda"));
    std::vector<std::future<Values>> jobs(4);
    for (auto& job : jobs) job = std::async(std::launch::async, [] { return exercise(openBackend("cuda")); });
    for (auto& job : jobs) EXPECT_LT(relativeError(job.get(), right), 1e-6);
}

TEST_F(Cuda, KeepsWithinItsScratchWithTheSameResult) {
    constexpr Index scratch = Index{1} << 20;
    for (const auto& [beam, stack] :
         {std::pair{Beam::parallel, Shape{256, 2, 300}}, {Beam::cone, Shape{64, 48, 300}}}) {
        const Geometry geometry = scanOf(beam, stack);
        const Grid grid = Grid::centred({stack.columns, stack.columns, stack.rows}, {1, 1, 1});
        const auto backend = openBackend("cuda");
        const Workspace workspace(backend);
        const Array data = workspace.adopt(arrayOf(noise(stack, 1), stack)), volume = backend->allocate(grid.size),
                    again = backend->allocate(stack);
        Progress progress;
        const auto system = makeProjector(workspace, geometry, grid);
        const auto thereAndBack = [&] {
            system->backproject(data, volume, progress);
            system->project(volume, again, progress);
            return valuesOf(again);
        };
        const auto filtered = [&] {
            filteredBackprojection(workspace, planFbp(geometry, {}, progress), data, grid, volume, progress);
            return valuesOf(volume);
        };
        const Values projected = thereAndBack(), reconstructed = filtered();
        backend->limit({.scratchBytes = scratch});
        backend->finish();
        backend->takePeakBytes();
        EXPECT_LT(relativeError(thereAndBack(), projected), 1e-3);
        constexpr Index tables = scratch / 4;
        EXPECT_LE(backend->takePeakBytes(), 2 * stack.bytes() + grid.size.bytes() + scratch + tables);
        EXPECT_LT(relativeError(filtered(), reconstructed), 1e-3);
    }
}

TEST_F(Cuda, CopiesArraysLargerThanItsPinnedSlots) {
    const auto backend = openBackend("cuda");
    for (const Shape shape : {Shape{1201, 1003, 2}, Shape{1'100'003, 2, 1}, Shape{33, 31, 2501}}) {
        const Values values = uniform(shape, 2, -1, 1);
        const Array onCard = backend->allocate({shape.columns, shape.rows + 1, shape.planes}).rows({1, shape.rows + 1});
        const Array back = Array::zeros(shape);
        backend->copy(withoutAddress(arrayOf(values, shape)), onCard);
        backend->copy(onCard, back);
        EXPECT_TRUE(valuesOf(back) == valuesOf(arrayOf(values, shape)));
    }
}

TEST_F(Cuda, KeepsAnArrayAfterItsBackEndIsGone) {
    constexpr Shape shape{5, 3, 2};
    const Values values = noise(shape, 3);
    const Array kept = Workspace(openBackend("cuda")).adopt(arrayOf(values, shape));
    EXPECT_EQ(valuesOf(kept), values);
}

TEST_F(Cuda, RefusesASideLongerThanItsTextures) {
    constexpr Shape stack{4, 1, 2}, size{32769, 1, 1};
    const auto system =
        makeProjector(Workspace(openBackend("cuda")), scanOf(Beam::parallel, stack), Grid::centred(size, {1, 1, 1}));
    Progress progress;
    EXPECT_THROW(system->project(Array::zeros(size), Array::zeros(stack), progress), InputError);
}

TEST(Devices, AreRefusedByName) {
    for (const char* device : {"gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda:4096"})
        EXPECT_THROW(openBackend(device), InputError) << device;
}

}  // namespace
}  // namespace tomodesk
