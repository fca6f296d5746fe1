#include "engine/estimate/glance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

Glance glanceAt(const Array& frames, Index plane, GlanceLayout layout) {
    const Shape shape = frames.shape();
    const Index rows = std::min(layout.rows, shape.rows), blocks = std::min(layout.blocks, shape.columns);
    const bool whole = frames.storage().decodesWholePlanes();
    std::vector<float> values(shape.columns * (whole ? shape.rows : 1));
    if (whole) readRows(frames, plane, {0, shape.rows}, values.data());
    Glance glance;
    for (Index k = 0; k < rows; ++k) {
        const Index row = shape.rows * (k + 1) / (rows + 1);
        if (!whole) readRows(frames, plane, {row, row + 1}, values.data());
        const std::span line = std::span(values).subspan(whole ? row * shape.columns : 0, shape.columns);
        std::ranges::replace_if(line, [&](float value) { return value >= layout.masked; }, NAN);
        for (Index block = 0; block < blocks; ++block) {
            const Range columns = Range{0, shape.columns}.share(block, blocks);
            glance.push_back(static_cast<float>(meanOf(line.subspan(columns.begin, columns.size()))));
        }
    }
    return glance;
}

}  // namespace

std::vector<Glance> glancesAt(const Array& frames, GlanceLayout layout, Progress& progress) {
    std::vector<Glance> glances(frames.shape().planes);
    forEachInOrder(std::ssize(glances), progress,
                   [&](Index plane) { glances[plane] = glanceAt(frames, plane, layout); });
    return glances;
}

double meanOf(std::span<const float> values) {
    double sum = 0;
    Index count = 0;
    for (const float value : values) {
        const bool finite = std::isfinite(value);
        sum += finite ? value : 0;
        count += finite ? 1 : 0;
    }
    return count > 0 ? sum / count : NAN;
}

float quantileOf(std::vector<float> values, double share) {
    std::erase_if(values, [](float value) { return !std::isfinite(value); });
    return values.empty() ? NAN : quantile(std::move(values), share);
}

Glance medianOf(const std::vector<Glance>& glances) {
    Glance middle(glances.front().size());
    std::vector<float> values(glances.size());
    for (std::size_t block = 0; block < middle.size(); ++block) {
        std::ranges::transform(glances, values.begin(), [&](const Glance& glance) { return glance[block]; });
        middle[block] = quantileOf(values, 0.5);
    }
    return middle;
}

double distance(const std::vector<float>& a, const std::vector<float>& b) {
    double sum = 0;
    for (std::size_t k = 0; k < a.size(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
    return std::sqrt(sum / a.size());
}

Glance difference(Glance glance, const Glance& subtracted) {
    std::ranges::transform(glance, subtracted, glance.begin(), std::minus());
    return glance;
}

std::string indexListText(const std::vector<Index>& indices) {
    std::string text;
    for (auto first = indices.begin(); first != indices.end();) {
        auto last = std::adjacent_find(first, indices.end(), [](Index a, Index b) { return b != a + 1; });
        if (last == indices.end()) --last;
        text += fmt::format("{}{}{}", text.empty() ? "" : ",", *first, last == first ? "" : fmt::format("-{}", *last));
        first = last + 1;
    }
    return text;
}

}  // namespace tomodesk
