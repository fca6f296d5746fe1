#pragma once

#include "engine/io/stored_scan.hpp"

namespace tomodesk {

/// The XML geometry of the Reconstruction Toolkit. Its rotation axis is y, so its (x, y, z) is our (x, -z, y).
class RtkGeometry {
public:
    /// Throws InputError, which names the file.
    explicit RtkGeometry(const std::filesystem::path& path);

    Beam beam() const { return projections_[0].sourceDetector == 0 ? Beam::parallel : Beam::cone; }
    DetectorShape detector() const { return radius_ == 0 ? DetectorShape::flat : DetectorShape::cylindrical; }
    Index viewCount() const { return std::ssize(projections_); }
    /// The file places only the detector's origin. The pixels' size, place and directions come from the frames' file;
    /// with no place they are centred on that origin.
    std::vector<View> views(Shape frames, const StatedGeometry& stated) const;

    /// In mm and degrees.
    struct Projection {
        double gantry = 0, outOfPlane = 0, inPlane = 0, sourceIsocenter = 0, sourceDetector = 0;
        double sourceX = 0, sourceY = 0, detectorX = 0, detectorY = 0;
    };

private:
    void checkKind() const;

    std::string name_;
    std::vector<Projection> projections_;
    double radius_ = 0;
};

/// By its extension and its first lines.
bool isRtkGeometry(const std::filesystem::path& path);

}  // namespace tomodesk
