#include "engine/methods/iterative/vectors.hpp"

#include <algorithm>
#include <functional>

#include "tests/equivalence/device_test.hpp"

namespace tomodesk::reference {
namespace {

class VectorArithmetic : public DeviceTest {
protected:
    Array placed(const Values& values) const {
        if (variant() == "file") return withoutAddress(arrayOf(values, shape));
        return variant() == "strided" ? strided(values, shape) : onDevice(values, shape);
    }

    Vectors vectors() const { return Vectors(Workspace(backend, Precision::exact, 20 * Shape{67, 41, 1}.bytes())); }

    /// `change` is given x and y on the device; x must become right(x, y).
    void expectChange(const char* name, const std::function<void(const Array&, const Array&)>& change,
                      const std::function<double(double, double)>& right) {
        const Array ours = placed(x);
        change(ours, placed(y));
        Values expected(x.size());
        std::ranges::transform(x, y, expected.begin(), right);
        EXPECT_LE(relativeError(fetched(ours), expected), 2e-7) << name;
    }

    const Shape shape{67, 41, 23};
    const Values x = noise(shape, 1);
    Values y = noise(shape, 2);
};

TEST_P(VectorArithmetic, ChangesEachElement) {
    for (std::size_t k = 0; k < y.size(); k += 3) y[k] = 0;
    const Vectors v = vectors();
    expectChange("fill", [&](auto& a, auto&) { v.fill(a, 3); }, [](double, double) { return 3; });
    expectChange("scale", [&](auto& a, auto&) { v.scale(a, -3); }, [](double a, double) { return -3 * a; });
    expectChange("add a number", [&](auto& a, auto&) { v.add(a, 2); }, [](double a, double) { return a + 2; });
    expectChange("add", [&](auto& a, auto& b) { v.add(a, b); }, std::plus{});
    expectChange(
        "axpby", [&](auto& a, auto& b) { v.axpby(3, a, -5, b); }, [](double a, double b) { return 3 * a - 5 * b; });
    expectChange("multiply", [&](auto& a, auto& b) { v.multiply(a, a, b); }, std::multiplies{});
    expectChange(
        "clamp", [&](auto& a, auto&) { v.clamp(a, {-1, 0.5}); },
        [](double a, double) { return std::clamp(a, -1.0, 0.5); });
    expectChange("mask", [&](auto& a, auto& b) { v.mask(a, b); }, [](double a, double b) { return b != 0 ? a : 0; });
}

TEST_P(VectorArithmetic, SumsInFloat64) {
    // An offset that float32 sums would lose the noise to.
    const Values large = valuesOf(arrayOf(combined(1, x, -1e5, Values(x.size(), 1)), shape)), ones(x.size(), 1);
    const Array a = placed(large), b = placed(y);
    const Vectors v = vectors();
    EXPECT_NEAR(v.dot(a, b) / inner(large, y), 1, 1e-10);
    EXPECT_NEAR(v.norm(a) / norm(large), 1, 1e-11);
    EXPECT_NEAR(v.mean(a), inner(large, ones) / shape.count(), 1e-7);
    EXPECT_NEAR(v.oneNorm(a) / -inner(large, ones), 1, 1e-12);
    EXPECT_EQ(v.infinityNorm(a), -std::ranges::min(large));
}

TEST_P(VectorArithmetic, TakesDifferencesThatAreEachOthersTranspose) {
    const Vec3f scale{1, 0.5, 0.25};
    const Values zeros(x.size());
    const Array dx = placed(zeros), dy = placed(zeros), dz = placed(zeros), back = placed(zeros);
    const Vectors v = vectors();
    v.apply(TvDual{.scale = scale, .step = 1, .radius = INFINITY}, {dx, dy, dz, placed(x)});
    v.apply(TvPrimal{.scale = scale}, {back, dx, dy, dz, placed(zeros), placed(Values(x.size(), 1))});
    Values alongZ = zeros;
    for (std::size_t k = 0; k + shape.planeSize() < x.size(); ++k)
        alongZ[k] = scale.z * (x[k + shape.planeSize()] - x[k]);
    EXPECT_LE(relativeError(fetched(dz), alongZ), 1e-6);
    EXPECT_NEAR(-inner(x, fetched(back)) / (v.dot(dx, dx) + v.dot(dy, dy) + v.dot(dz, dz)), 1, 1e-6);
}

TOMODESK_ON_EACH_DEVICE(VectorArithmetic, (std::vector<std::string>{"dense", "strided", "file"}));

/// Any number of floats that take no memory.
class ConstantStorage final : public Storage {
public:
    void readRows(Index, Range rows, float* to) const override { std::fill_n(to, rows.size() * columns, 1.5f); }
    void writeRows(Index, Range, const float*) override { FAIL() << "nothing is written"; }

    static constexpr Index columns = 1024;
};

class LongVectors : public DeviceTest {};

TEST_P(LongVectors, SumExactlyPastTwoToThe31Elements) {
    const Shape shape{ConstantStorage::columns, 256, 8193};
    const Vectors vectors(Workspace(backend, Precision::exact, Index{8} << 20));
    EXPECT_EQ(vectors.oneNorm({std::make_shared<ConstantStorage>(), shape}), 1.5 * static_cast<double>(shape.count()));
}

TOMODESK_ON_EACH_DEVICE(LongVectors, std::vector<std::string>{"file"});

}  // namespace
}  // namespace tomodesk::reference
