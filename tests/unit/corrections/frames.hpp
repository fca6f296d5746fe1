#pragma once

#include <gmock/gmock.h>

#include <random>
#include <vector>

#include "kernels/base/array.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

inline Array framesOf(Shape shape, const std::vector<float>& values) {
    Array array = Array::allocate(shape);
    require(std::ssize(values) == shape.count(), "the values fill the shape");
    array.write(values.data());
    return array;
}

inline Array randomFrames(Shape shape, float low, float high, std::mt19937& random) {
    std::vector<float> values(shape.count());
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random);
    return framesOf(shape, values);
}

inline float& pixel(const Array& array, Index view, Index row, Index column) {
    return array.block().row(view, row)[column];
}

inline auto refusedNaming(const std::string& words) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

}  // namespace tomodesk
