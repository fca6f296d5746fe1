#include "engine/geometry/motion.hpp"

#include <numbers>

#include "kernels/base/errors.hpp"

namespace tomodesk {

Geometry withMotion(Geometry geometry, std::span<const ViewMotion> motion) {
    require(motion.size() == geometry.views.size(), "each view has its motion");
    for (std::size_t k = 0; k < motion.size(); ++k) {
        View& view = geometry.views[k];
        const double turn = motion[k].turn * std::numbers::pi / 180, aspect = length(view.v) / length(view.u);
        view = {view.source, view.middle + view.u * motion[k].right + view.v * motion[k].down,
                view.u * std::cos(turn) - view.v * (std::sin(turn) / aspect),
                view.v * std::cos(turn) + view.u * (std::sin(turn) * aspect)};
    }
    return geometry;
}

}  // namespace tomodesk
