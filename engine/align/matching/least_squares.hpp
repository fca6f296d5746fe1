// Least squares with a few unknowns.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/align/alignment.hpp"

namespace tomodesk::align {

using Vector = std::vector<double>;

/// The factors with which the columns add up to the nearest thing to `target`; the smallest such if several do.
Vector bestFactors(std::span<const Vector> columns, const Vector& target);

/// Solves a symmetric system that is given row after row, in the same sense.
Vector solved(const Vector& matrix, const Vector& right);

/// to += factor * added
void addScaled(Vector& to, double factor, const Vector& added);

/// Anderson's acceleration of an iteration that creeps towards its fixed point.
class Accelerator {
public:
    /// Where to go on from, after a step from one point to another.
    Vector next(const Vector& from, const Vector& to);

private:
    std::vector<Vector> ends_, steps_;
};

/// Always as many. Those that lie near each other in the list may share their errors.
using Residuals = std::function<std::vector<float>(const Vector& parameters)>;

/// Gauss-Newton, with differences over `probes`. It ends after a step within `tolerance` probes. The uncertainties come
/// from how much stretches of the residuals disagree.
std::vector<Estimate> fitParameters(const Residuals& residualsAt, Vector start, const Vector& probes, int mostRounds,
                                    double tolerance);

}  // namespace tomodesk::align
