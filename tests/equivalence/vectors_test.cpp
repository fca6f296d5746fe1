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
    constexpr float step = 0.05f;
    const Values zeros(x.size());
    const Array first = placed(zeros), second = placed(zeros), back = placed(zeros), none = placed(zeros);
    const Vectors v = vectors();
    v.apply(PriorDual{.scale = scale, .step = step}, {first, second, placed(x)});
    v.apply(PriorPrimal{.scale = scale, .radius = 1}, {back, first, second, none, none, none});
    const Values firsts = fetched(first), seconds = fetched(second);
    Values alongZ = zeros, unpacked = zeros;
    double squares = 0;
    for (std::size_t k = 0; k < x.size(); ++k) {
        if (k + shape.planeSize() < x.size()) alongZ[k] = step * scale.z * (x[k + shape.planeSize()] - x[k]);
        const auto a = static_cast<float>(firsts[k]), b = static_cast<float>(seconds[k]);
        unpacked[k] = PackedVector::z(a, b);
        squares += squared(PackedVector::major(a)) + squared(PackedVector::major(b)) + squared(unpacked[k]);
    }
    EXPECT_LE(relativeError(unpacked, alongZ), 1e-4);
    EXPECT_NEAR(-step * inner(x, fetched(back)) / squares, 1, 1e-5);
}

TEST_P(VectorArithmetic, FiltersRowsSymmetricallyAndNoMoreForLowerWeights) {
    const AddRampFiltered filter{
        .links = 3, .strides = {1, 4, 60}, .gains = {0.3f, 0.1f, 0.05f}, .diagonal = 0.01f, .fullWeight = 1};
    const auto filtered = [&](const Values& values, const Values& weights) {
        const Array result = placed(Values(x.size()));
        vectors().apply(filter, {result, placed(values), placed(weights)});
        return fetched(result);
    };
    const Values full(x.size(), 1), mixed = uniform(shape, 3, 0, 2), ramped = filtered(x, full);
    EXPECT_NEAR(ramped[1], 0.01 * x[1] + 0.3 * (2 * x[1] - x[0] - x[2]) + 0.1 * (x[1] - x[5]) + 0.05 * (x[1] - x[61]),
                1e-6);
    EXPECT_NEAR(inner(filtered(x, mixed), y), inner(x, filtered(y, mixed)), 1e-3);
    EXPECT_GT(inner(filtered(x, mixed), x), 0);
    EXPECT_LT(inner(filtered(x, mixed), x), inner(ramped, x));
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
