#include "engine/align/matching/least_squares.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

namespace tomodesk::align {
namespace {

template <class T>
double inner(const std::vector<T>& a, const std::vector<T>& b, Range part) {
    return std::transform_reduce(a.begin() + part.begin, a.begin() + part.end, b.begin() + part.begin, 0.0);
}

/// Of each column with `other`, within a part of them.
template <class T>
Vector products(std::span<const std::vector<T>> columns, const std::vector<T>& other, Range part) {
    Vector all(columns.size());
    std::ranges::transform(columns, all.begin(), [&](const auto& column) { return inner(column, other, part); });
    return all;
}

template <class T>
Vector normalMatrix(std::span<const std::vector<T>> columns) {
    Vector matrix;
    for (const auto& column : columns)
        std::ranges::copy(products(columns, column, {0, std::ssize(column)}), std::back_inserter(matrix));
    return matrix;
}

double meanSquare(const std::vector<float>& values) {
    return inner(values, values, {0, std::ssize(values)}) / values.size();
}

/// In probes. Each stretch is left out in turn, and the fit's answers scatter.
Vector uncertaintiesOf(std::span<const std::vector<float>> slopes, const std::vector<float>& residuals) {
    constexpr Index stretches = 8;
    const Vector matrix = normalMatrix(slopes);
    const Range all{0, std::ssize(residuals)};
    Vector variances(slopes.size());
    for (Index stretch = 0; stretch < stretches; ++stretch) {
        const Vector pull = solved(matrix, products(slopes, residuals, all.share(stretch, stretches)));
        for (std::size_t k = 0; k < pull.size(); ++k) variances[k] += pull[k] * pull[k] * stretches / (stretches - 1);
    }
    for (std::size_t k = 0; k < variances.size(); ++k) {
        Vector alone(variances.size());
        alone[k] = meanSquare(residuals);
        variances[k] = matrix[k * (variances.size() + 1)] > 0 ? std::max(variances[k], solved(matrix, alone)[k]) : 1e30;
    }
    std::ranges::transform(variances, variances.begin(), [](double variance) { return std::sqrt(variance); });
    return variances;
}

}  // namespace

Vector solved(const Vector& matrix, const Vector& right) {
    constexpr double ridge = 1e-9;
    const Index size = std::ssize(right);
    Eigen::MatrixXd system = Eigen::MatrixXd::Map(matrix.data(), size, size);
    system.diagonal() *= 1 + ridge;
    const Eigen::VectorXd answer = system.ldlt().solve(Eigen::VectorXd::Map(right.data(), size));
    return answer.allFinite() ? Vector(answer.begin(), answer.end()) : Vector(size);
}

Vector bestFactors(std::span<const Vector> columns, const Vector& target) {
    return solved(normalMatrix(columns), products(columns, target, {0, std::ssize(target)}));
}

void addScaled(Vector& to, double factor, const Vector& added) {
    std::ranges::transform(to, added, to.begin(), [&](double a, double b) { return a + factor * b; });
}

Vector Accelerator::next(const Vector& from, const Vector& to) {
    constexpr std::size_t memory = 4;
    Vector step = to;
    addScaled(step, -1, from);
    const auto size = [](const Vector& vector) { return inner(vector, vector, {0, std::ssize(vector)}); };
    // A step that has grown shows that the earlier ones no longer describe the iteration.
    const bool grown = !steps_.empty() && size(step) > size(steps_.back());
    const std::size_t forgotten = grown ? steps_.size() : steps_.size() - std::min(steps_.size(), memory);
    steps_.erase(steps_.begin(), steps_.begin() + forgotten);
    ends_.erase(ends_.begin(), ends_.begin() + forgotten);
    std::vector<Vector> changes = steps_;
    for (Vector& change : changes) addScaled(change, -1, step);
    const Vector factors = changes.empty() ? Vector() : bestFactors(changes, step);
    Vector better = to;
    for (std::size_t k = 0; k < factors.size(); ++k) {
        addScaled(better, factors[k], to);
        addScaled(better, -factors[k], ends_[k]);
    }
    steps_.push_back(std::move(step));
    ends_.push_back(to);
    return better;
}

std::vector<Estimate> fitParameters(const Residuals& residualsAt, Vector start, const Vector& probes, int mostRounds,
                                    double tolerance) {
    constexpr double longestStep = 12;
    constexpr int mostHalvings = 3;
    const auto movedBy = [&](const Vector& step) {
        Vector moved = start;
        for (std::size_t k = 0; k < moved.size(); ++k) moved[k] += step[k] * probes[k];
        return moved;
    };
    std::vector<float> residuals = residualsAt(start);
    std::vector<std::vector<float>> slopes(start.size());
    for (int round = 0; round < mostRounds; ++round) {
        for (std::size_t k = 0; k < start.size(); ++k) {
            Vector probe(start.size());
            probe[k] = 1;
            slopes[k] = residualsAt(movedBy(probe));
            std::ranges::transform(residuals, slopes[k], slopes[k].begin(), std::minus());
        }
        Vector step =
            solved(normalMatrix<float>(slopes), products<float>(slopes, residuals, {0, std::ssize(residuals)}));
        double longest = std::abs(std::ranges::max(step, {}, [](double part) { return std::abs(part); }));
        bool improved = false;
        for (int halvings = 0; halvings <= mostHalvings && !improved; ++halvings) {
            const double factor = halvings > 0 ? 0.5 : std::min(1.0, longestStep / longest);
            for (double& part : step) part *= factor;
            longest *= factor;
            std::vector<float> tried = residualsAt(movedBy(step));
            improved = meanSquare(tried) < meanSquare(residuals) || longest < tolerance;
            if (improved) residuals = std::move(tried);
        }
        if (improved) start = movedBy(step);
        if (!improved || longest < tolerance) break;
    }
    const Vector uncertainties = uncertaintiesOf(slopes, residuals);
    std::vector<Estimate> fit;
    fit.reserve(start.size());
    for (std::size_t k = 0; k < start.size(); ++k) fit.push_back({start[k], uncertainties[k] * probes[k]});
    return fit;
}

}  // namespace tomodesk::align
