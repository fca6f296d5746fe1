#include "engine/core/ranks.hpp"

#include <numeric>

namespace tomodesk {

double Ranks::sum(double value) {
    const std::vector<double> values = gather(value);
    return std::accumulate(values.begin(), values.end(), 0.0);
}

std::vector<std::string> Ranks::gatherText(const std::string& text) {
    const auto [rank, count] = inJob();
    const std::vector<double> sizes = gather(static_cast<double>(text.size()));
    std::vector<std::string> texts(count, text);
    for (int step = 1; step < count; ++step) {
        const int from = (rank + count - step) % count;
        texts[from].resize(static_cast<std::size_t>(sizes[from]));
        exchange(std::as_bytes(std::span(text)), (rank + step) % count, std::as_writable_bytes(std::span(texts[from])),
                 from);
    }
    return texts;
}

}  // namespace tomodesk
