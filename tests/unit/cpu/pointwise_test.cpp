#include "kernels/cpu/pointwise.hpp"

#include <numeric>

#include "support.hpp"

namespace tomodesk::cpu {
namespace {

TEST(Pointwise, ChangesTheChosenPlanesAlone) {
    Random random(1);
    const Shape shape{131, 257, 4};
    const Array x = random.noise(shape), y = random.noise(shape);
    auto expected = x.values();
    const auto addends = y.values();
    for (Index i = shape.planeSize(); i < 3 * shape.planeSize(); ++i) expected[i] = 2 * expected[i] - addends[i];
    cpu::apply(Axpby{.a = 2, .b = -1}, std::array{x.block(), y.block()}, {1, 3});
    EXPECT_TRUE(x.values() == expected);
}

TEST(Pointwise, SumsInFloat64AndInOneOrder) {
    const Array x = Random(2).noise({131, 257, 9});
    const auto values = doubles(x);
    const auto sum = [&] { return cpu::apply(Dot{}, std::array{x.block(), x.block()}, {0, 9}); };
    EXPECT_NEAR(sum() / std::inner_product(values.begin(), values.end(), values.begin(), 0.0), 1, 1e-12);
    EXPECT_EQ(onThreads(1, sum), onThreads(5, sum));
}

}  // namespace
}  // namespace tomodesk::cpu
