#pragma once

#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// Vector arithmetic by name, on a workspace's device. Sums are kept in float64. The first array is the one written.
class Vectors : public Workspace {
public:
    explicit Vectors(const Workspace& workspace) : Workspace(workspace) {}

    Array filled(Shape shape, float value) const;
    Array copyOf(const Array& x) const;
    /// 0 where `keep` is, and 1 elsewhere, or everywhere if it is empty.
    Array indicator(Shape shape, const Array& keep) const;

    void fill(const Array& x, float value) const { apply(Fill{.value = value}, {x}); }
    void scale(const Array& x, float factor) const { apply(Rescale{.factor = factor}, {x}); }
    void add(const Array& x, float offset) const { apply(Rescale{.offset = offset}, {x}); }
    void add(const Array& x, const Array& y) const { axpby(1, x, 1, y); }
    /// x = a x + b y
    void axpby(float a, const Array& x, float b, const Array& y) const { apply(Axpby{.a = a, .b = b}, {x, y}); }
    /// x = y z
    void multiply(const Array& x, const Array& y, const Array& z) const { apply(Multiply{}, {x, y, z}); }
    void clamp(const Array& x, Bounds bounds) const { apply(Rescale{.bounds = bounds}, {x}); }
    /// Where `keep` is 0, x becomes `outside`, or 0 if that is empty. An empty `keep` changes nothing.
    void mask(const Array& x, const Array& keep, const Array& outside = {}) const;

    double dot(const Array& x, const Array& y) const { return apply(Dot{}, {x, y}); }
    double norm(const Array& x) const { return std::sqrt(dot(x, x)); }
    double oneNorm(const Array& x) const { return apply(Sum{.magnitudes = true}, {x}); }
    double infinityNorm(const Array& x) const { return apply(LargestMagnitude{}, {x}); }
    double mean(const Array& x) const {
        return apply(Sum{}, {x}) / ranks().sum(static_cast<double>(x.shape().count()));
    }
};

}  // namespace tomodesk
