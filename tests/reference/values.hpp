// Making and comparing arrays in tests.
#pragma once

#include <vector>

#include "kernels/base/array.hpp"

namespace tomodesk::reference {

/// In the order in which an Array is stored.
using Values = std::vector<double>;

Values valuesOf(const Array& array);
/// In host memory.
Array arrayOf(const Values& values, Shape shape);
/// A copy that has no address, like a file, so that no back end holds it.
Array withoutAddress(const Array& array);

/// Gaussian white noise; every value is a float.
Values noise(Shape shape, unsigned seed, double deviation = 1);
Values uniform(Shape shape, unsigned seed, double low, double high);

/// a x + b y
Values combined(double a, const Values& x, double b, const Values& y);
Values product(Values x, const Values& y);
double inner(const Values& x, const Values& y);
double norm(const Values& x);
/// The norm of the difference over that of `right`; NaN if a value isn't finite.
double relativeError(const Values& values, const Values& right);

}  // namespace tomodesk::reference
