#include <random>

#include "device_test.hpp"
#include "engine/backend/computed_storage.hpp"
#include "engine/corrections/prepared_scan.hpp"

namespace tomodesk::reference {
namespace {

class Correcting : public DeviceTest {};

/// Any mix of corrections, on counts with zingers, dead pixels and a stuck one.
PreparedScan randomScan(std::mt19937& random, const Card& card, Progress& progress) {
    const auto below = [&](Index count) { return static_cast<Index>(random() % count); };
    const Shape shape{20 + below(150), 1 + below(60), 20 + below(6)};
    Values counts = uniform(shape, random(), 450, 550);
    for (int k = 0; k < 40; ++k) counts[below(shape.count())] = k % 4 == 0 ? 0 : 4000;
    for (Index view = 0; view < shape.planes; ++view) counts[view * shape.planeSize() + 7] = 300;
    const Shape flats{shape.columns, shape.rows, 3};
    Preparation preparation{.framing = {.bin = 1 + below(2)},
                            .flat = {.images = arrayOf(uniform(flats, random(), 990, 1010), flats)}};
    Corrections& chosen = preparation.corrections;
    if (below(2) == 0) chosen.set(correction::flatTimes, {0, 9, 25});
    if (below(2) == 0) chosen.set(correction::air, {0, 0, 3, 0});
    if (below(2) == 0) chosen.set(correction::zingers, {0.1});
    if (below(2) == 0) chosen.set(correction::rings, {3});
    if (below(2) == 0) chosen.set(correction::phase, {1.5, 0.7});
    if (below(2) == 0) chosen.set(correction::beamHardening, {1, 0.2, 0.1, -0.05});
    if (below(2) == 0) chosen.set(correction::columnShifts, uniform({1, 1, shape.planes}, random(), -5, 5));
    if (below(2) == 0) chosen.set(correction::rowShifts, uniform({1, 1, shape.planes}, random(), -3, 3));
    return {arrayOf(counts, shape), preparation, progress, card};
}

TEST_P(Correcting, AnyPartOnAnyDeviceHasTheValuesOfTheWhole) {
    std::mt19937 random(std::stoi(variant()));
    for (int trial = 0; trial < 12; ++trial) {
        std::mt19937 same = random;
        const Array whole = randomScan(same, {}, progress).load(progress);
        const PreparedScan scan = randomScan(random, {backend.get(), Index{20'000} << trial}, progress);
        const Index rows = whole.shape().rows, first = random() % rows, last = first + random() % (rows - first);
        for (const Range band : {Range{0, rows}, Range{first, last + 1}}) {
            const Array part = scan.corrected().rows(band).everyNthPlane(1, 1 + trial % 3),
                        made = strided(part.shape());
            bring(*backend, part, made);
            EXPECT_LT(relativeError(fetched(made), valuesOf(whole.rows(band).everyNthPlane(1, 1 + trial % 3))), 3e-5)
                << trial;
        }
    }
}

const std::vector<std::string> seeds{"1", "2", "3"};
TOMODESK_ON_EACH_DEVICE(Correcting, seeds);

}  // namespace
}  // namespace tomodesk::reference
