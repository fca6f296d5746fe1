#include "tests/reference/values.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/base/errors.hpp"

namespace tomodesk::reference {
namespace {

class HiddenStorage final : public Storage {
public:
    explicit HiddenStorage(const Array& array) : values_(Array::allocate(array.shape())) { copyValues(array, values_); }

    void readRows(Index plane, Range rows, float* to) const override { values_.storage().readRows(plane, rows, to); }
    void writeRows(Index plane, Range rows, const float* from) override {
        values_.storage().writeRows(plane, rows, from);
    }

private:
    Array values_;
};

template <class Distribution>
Values drawn(Shape shape, unsigned seed, Distribution distribution) {
    std::mt19937 generator(seed);
    Values values(shape.count());
    for (double& value : values) value = static_cast<float>(distribution(generator));
    return values;
}

}  // namespace

Values valuesOf(const Array& array) {
    const std::vector<float> values = array.values();
    return {values.begin(), values.end()};
}

Array arrayOf(const Values& values, Shape shape) {
    require(std::ssize(values) == shape.count(), "the values fill the shape");
    Array array = Array::allocate(shape);
    std::ranges::copy(values, array.block().data);
    return array;
}

Array withoutAddress(const Array& array) {
    return {std::make_shared<HiddenStorage>(array), array.shape()};
}

Values noise(Shape shape, unsigned seed, double deviation) {
    return drawn(shape, seed, std::normal_distribution<double>(0, deviation));
}

Values uniform(Shape shape, unsigned seed, double low, double high) {
    return drawn(shape, seed, std::uniform_real_distribution<double>(low, high));
}

Values product(Values x, const Values& y) {
    for (std::size_t k = 0; k < x.size(); ++k) x[k] *= y[k];
    return x;
}

Values combined(double a, const Values& x, double b, const Values& y) {
    require(x.size() == y.size(), "the vectors have one size");
    Values result(x.size());
    for (std::size_t k = 0; k < x.size(); ++k) result[k] = a * x[k] + b * y[k];
    return result;
}

double inner(const Values& x, const Values& y) {
    require(x.size() == y.size(), "the vectors have one size");
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

double norm(const Values& x) {
    return std::sqrt(inner(x, x));
}

double relativeError(const Values& values, const Values& right) {
    const double error = norm(combined(1, values, -1, right)) / norm(right);
    return std::isfinite(error) ? error : NAN;
}

}  // namespace tomodesk::reference
