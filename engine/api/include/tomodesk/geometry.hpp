#pragma once

#include "tomodesk/types.hpp"

namespace tomodesk::api {

/// Where the source and the detector stood for every view.
class Geometry {
public:
    /// From `detector`, `views` and the options of geometry and alignment.
    explicit Geometry(const Options& options, const Monitor& monitor = {});

    /// Of a stack.
    const Shape& shape() const { return shape_; }
    /// Twelve numbers for each view.
    const std::vector<double>& vectors() const { return vectors_; }
    /// These make it again. Given to a Scan, they replace all that its files say of the geometry.
    const Options& options() const { return options_; }

private:
    friend struct GeometryMaker;
    Geometry() = default;

    Shape shape_{};
    std::vector<double> vectors_;
    Options options_;
};

/// Where a volume's voxels lie. As in the options, each member is (x, y, z), and lengths are in mm.
struct Grid {
    std::array<std::int64_t, 3> size{};
    std::array<double, 3> voxelSize{1, 1, 1}, volumeCenter{};

    /// Of a volume.
    Shape shape() const { return {size[2], size[1], size[0]}; }
};

}  // namespace tomodesk::api
