#include "engine/job/options/words.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace tomodesk {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> costs(b.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t i = 1; i <= b.size(); ++i)
            diagonal =
                std::exchange(costs[i], std::min({costs[i] + 1, costs[i - 1] + 1, diagonal + (letter != b[i - 1])}));
    }
    return costs.back();
}

}  // namespace

std::string alternatives(std::span<const std::string_view> words) {
    if (words.size() < 2) return fmt::format("{}", fmt::join(words, ""));
    return fmt::format("{} or {}", fmt::join(words.first(words.size() - 1), ", "), words.back());
}

std::string suggestion(std::string_view name, std::span<const std::string_view> known) {
    if (parseNumber(name)) return {};  // a number that looks like another is not near it
    const std::string lower = lowerCase(name);
    std::size_t least = std::min<std::size_t>(3, (name.size() + 1) / 3) + 1;
    std::string text;
    for (const std::string_view each : known) {
        if (const std::size_t distance = editDistance(lower, each); distance < least) {
            least = distance;
            text = fmt::format(" Did you mean '{}'?", each);
        }
    }
    return text;
}

std::string shapeText(Shape shape) {
    return fmt::format("{}x{}x{}", shape.columns, shape.rows, shape.planes);
}

std::filesystem::path normalPath(const std::filesystem::path& path) {
    std::filesystem::path normal;
    for (const auto& part : std::filesystem::absolute(path)) {
        // Going up from a link leads to the parent of its target, not back to where the link is.
        std::error_code absent;
        if (part == ".." && std::filesystem::is_symlink(normal, absent))
            normal = std::filesystem::weakly_canonical(normal, absent);
        if (part == "..")
            normal = normal.parent_path();
        else if (part != "." && !part.empty())
            normal /= part;
    }
    return normal;
}

}  // namespace tomodesk
