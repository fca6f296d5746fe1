#include "engine/methods/iterative/vectors.hpp"

namespace tomodesk {

Array Vectors::filled(Shape shape, float value) const {
    Array array = allocate(shape);
    fill(array, value);
    return array;
}

Array Vectors::copyOf(const Array& x) const {
    Array array = allocate(x.shape());
    copy(x, array);
    return array;
}

Array Vectors::indicator(Shape shape, const Array& keep) const {
    Array array = filled(shape, 1);
    mask(array, keep);
    return array;
}

void Vectors::mask(const Array& x, const Array& keep, const Array& outside) const {
    if (keep) apply(ReplaceMasked{.factor = outside ? 1.f : 0.f}, {x, keep, outside ? outside : x});
}

}  // namespace tomodesk
