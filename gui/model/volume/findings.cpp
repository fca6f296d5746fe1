#include "gui/model/volume/findings.hpp"

#include <numeric>

namespace tomodesk::gui {

std::vector<int> bySphericity(const std::vector<Feature>& features) {
    std::vector<int> order(features.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int index) { return features[index].sphericity; });
    return order;
}

}  // namespace tomodesk::gui
