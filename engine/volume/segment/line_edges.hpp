// Edges along sample lines vote for the levels on their two sides. Unlike a split of the histogram, that doesn't depend
// on how much there is of each material.
#pragma once

#include <cmath>

#include "engine/volume/segment/sample_lines.hpp"

namespace tomodesk::segmenting {

using Lines = std::vector<SampleLine>;

/// In standard deviations of the noise: the least height of an edge, and one at which few edges are missed.
constexpr double visibleHeight = 6, clearHeight = 10;
/// Of the most votes, that a lower surface needs.
constexpr double leastShare = 0.25;

struct Edge {
    struct Side {
        float level = 0;
        /// If not, the feature may be too thin to reach its material's level.
        bool flat = false;
    };
    Side low, high;

    double height() const { return high.level - low.level; }
    /// How far from its middle a threshold may lie and still be this edge's.
    double reach() const { return 0.2 * height(); }
    double middle() const { return (low.level + high.level) / 2; }
    bool votesFor(double threshold) const { return std::abs(middle() - threshold) <= reach(); }
};

/// Of the values from `low` to `high`. It goes by a low quantile of the differences, which edges hardly move, at the
/// places where the voxels further out differ least. In a foam few others are level.
double noiseBetween(const Lines& lines, double low, double high);

std::vector<Edge> findEdges(const Lines& lines, double noise);

/// The lowest threshold with a good share of the most votes. Metal has high edges, but is seldom the sample.
double firstGuess(const std::vector<Edge>& edges);

/// The typical edge of the surface whose threshold is near `guess`.
std::optional<Edge> surfaceNear(double guess, const std::vector<Edge>& edges);

}  // namespace tomodesk::segmenting
