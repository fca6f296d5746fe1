// However the work is cut and shared, the result is that of one piece on one worker.
#include <gmock/gmock.h>

#include <random>

#include "device_test.hpp"
#include "engine/methods/iterative/solver.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "kernels/base/errors.hpp"
#include "stand_ins.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"
#include "tests/reference/solver_options.hpp"

namespace tomodesk::reference {
namespace {

constexpr Index plenty = Index{1} << 30;

struct Scene {
    Geometry geometry;
    Grid grid;
    Array data;

    explicit Scene(std::mt19937& random, bool circular) {
        const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
        const auto count = [&](int low, int high) -> Index { return std::uniform_int_distribution(low, high)(random); };
        const Shape stack{count(16, 30), count(6, 28), count(12, 30)};
        const auto beam = static_cast<Beam>(count(0, 2));
        geometry = scanOf(beam, stack, [&](CircularScan& scan) {
            scan.center = 0.5 * stack.columns + between(-1, 1);
            if (count(0, 1) == 0) scan.tilt = between(-4, 4);
        });
        if (!circular && beam != Beam::fan && count(0, 1) == 0) geometry = wobbled(geometry, 20, 3, random());
        grid = Grid::centred({count(12, 24), count(12, 24), count(4, 30)}, {1, 1, between(0.7, 1.3)},
                             {0, 0, between(-2, 2)});
        data = arrayOf(combined(1, lineIntegrals({{{1, 0, 0}, {6, 5, 9}, 0.1}}, geometry, 1), 1,
                                uniform(stack, random(), 0, 0.02)),
                       stack);
    }

    Values fbp(const Workspace& workspace) const {
        Progress progress;
        const Array volume = withoutAddress(Array::zeros(grid.size));
        Index reported = 0;
        filteredBackprojection(workspace, planFbp(geometry, {}, progress), withoutAddress(data), grid, volume, progress,
                               [&](Range planes) { EXPECT_EQ(std::exchange(reported, planes.end), planes.begin); });
        EXPECT_EQ(reported, grid.size.planes);
        return valuesOf(volume);
    }

    /// Writes this rank's planes.
    void solve(const Workspace& workspace, const std::shared_ptr<Ranks>& ranks, std::string_view algorithm,
               const Array& volume) const {
        Progress progress;
        const std::shared_ptr system = makeSharedProjector(workspace, ranks, geometry, grid);
        const Problem problem{
            .system = system, .data = data.rows(system->share().rows), .voxel = grid.voxel, .scan = {data}};
        const auto solver = solverFor(algorithm, problem, {}, progress);
        solver->run(2, 0, progress);
        workspace.copy(solver->volume(), volume.planes(system->share().planes));
    }

    Values solve(const Workspace& workspace, std::string_view algorithm) const {
        const Array volume = Array::allocate(grid.size);
        solve(workspace, std::make_shared<Ranks>(), algorithm, volume);
        return valuesOf(volume);
    }
};

class Splitting : public DeviceTest {
protected:
    Workspace whole() const { return Workspace(backend, Precision::exact); }

    /// From room for a few planes to room for all, on up to three workers.
    Workspace limited(bool simulated) {
        const auto bytes = [&] {
            return static_cast<Index>(std::exp2(std::uniform_real_distribution(15.5, 20.0)(random)));
        };
        Workspace::Workers workers(1 + random() % 3);
        for (auto& worker : workers)
            worker = simulated ? makeSimulatedCard(plenty) : openBackend(std::get<0>(GetParam()));
        return {workers, Precision::exact, {.hostBytes = bytes(), .cardBytes = bytes()}};
    }

    std::mt19937 random{static_cast<unsigned>(std::stoi(variant()))};
};

TEST_P(Splitting, RandomLimitsAndWorkersChangeNothing) {
    for (const bool simulated : {false, true}) {
        if (simulated && backend->isCard()) continue;
        const Scene circular(random, true), free(random, false);
        const Workspace workspace = limited(simulated);
        EXPECT_LT(relativeError(circular.fbp(workspace), circular.fbp(whole())), 1e-4);
        for (const std::string& name : iterativeNames())
            EXPECT_LT(relativeError(free.solve(workspace, name), free.solve(whole(), name)), 3e-4) << name;
        if (!simulated) continue;
        for (const auto& card : workspace.workers()) EXPECT_LE(card->takePeakBytes(), workspace.budget().cardBytes);
    }
}

TEST_P(Splitting, RanksChangeNothing) {
    const Scene scene(random, false);
    const int count = 2 + static_cast<int>(random() % 3);
    std::vector<Workspace> workspaces;
    workspaces.reserve(count);
    for (int rank = 0; rank < count; ++rank)
        workspaces.push_back(rank == 1 ? limited(false)
                                       : Workspace(openBackend(std::get<0>(GetParam())), Precision::exact));
    for (const std::string& name : iterativeNames()) {
        const Array volume = Array::allocate(scene.grid.size);
        onRanks(count, [&](const auto& ranks) { scene.solve(workspaces[ranks->inJob().rank], ranks, name, volume); });
        EXPECT_LT(relativeError(valuesOf(volume), scene.solve(whole(), name)), 3e-4) << name;
    }
}

const std::vector<std::string> seeds{"1", "2", "3", "4", "5", "6"};
TOMODESK_ON_EACH_DEVICE(Splitting, seeds);

TEST(FailedAllocations, LeadToSmallerPiecesOrToAMessage) {
    std::mt19937 random(1);
    const Scene scene(random, true);
    const Workspace whole(openBackend("cpu"), Precision::exact);
    const auto crowded = [](Index bytes) {
        return Workspace({makeSimulatedCard(bytes)}, Precision::exact, {.hostBytes = plenty, .cardBytes = 1 << 24});
    };
    for (const Index bytes : {20'000, 50'000, 110'000}) {
        EXPECT_LT(relativeError(scene.fbp(crowded(bytes)), scene.fbp(whole)), 1e-4) << bytes;
        EXPECT_LT(relativeError(scene.solve(crowded(bytes).offCard(), "tv"), scene.solve(whole, "tv")), 3e-4) << bytes;
    }
    const Workspace full = crowded(100);
    EXPECT_TRUE(full.allocate(scene.grid.size).inHostMemory());
    EXPECT_THAT([&] { scene.fbp(crowded(100)); },
                testing::ThrowsMessage<OutOfDeviceMemory>(testing::HasSubstr("smallest piece")));
}

}  // namespace
}  // namespace tomodesk::reference
