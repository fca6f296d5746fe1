#pragma once

#include <optional>

#include "tomodesk/geometry.hpp"

namespace tomodesk::api {

struct Calibration {
    /// In pixels. An uncertainty is about one standard deviation.
    double center = 0, centerUncertainty = 0;
    /// In degrees. If the data can't decide it, it is the scan's own and has no uncertainty.
    double tilt = 0;
    std::optional<double> tiltUncertainty;
};

struct Result {
    Grid grid;
    /// Such as "cuda:0 (NVIDIA H100)".
    std::string device;
    /// The norm of Ax - b after each iteration.
    std::vector<double> residuals;
};

/// Projections, and options for them. Each call opens the files anew.
class Scan {
public:
    /// Whatever `tomodesk reconstruct` opens, a saved job included.
    explicit Scan(const std::filesystem::path& path, Options options = {});
    /// The frames, like any array among the options, must outlive the Scan and its copies. They are not changed.
    explicit Scan(ConstArray frames, Options options = {});

    /// The same projections, with `options` laid over these. Earlier ones that they rule out are left out, with a
    /// warning.
    Scan with(const Options& options) const;

    /// Of all frames, whole and unbinned. It needs no geometry.
    Shape shape() const;
    /// Of the volume.
    Grid grid() const;
    /// Of the line integrals, after the search for any option that is auto.
    Geometry geometry(const Monitor& monitor = {}) const;

    /// The frames in use, corrected, into an array in host memory of geometry().shape().
    void lineIntegrals(Array stack, const Monitor& monitor = {}) const;
    /// Finds the centre of rotation and the detector's tilt.
    Calibration calibrate(const Monitor& monitor = {}) const;
    /// Into an array of grid().shape(), in attenuation per mm.
    Result reconstruct(Array volume, const Monitor& monitor = {}) const;

private:
    friend class OpenScan;

    std::filesystem::path path_;
    ConstArray frames_;
    /// The constructor's, then those of each `with`.
    std::vector<Options> layers_;
};

/// Writes a volume from host memory as float32, whole or not at all. The name chooses the format.
void save(const std::filesystem::path& path, ConstArray volume, const Grid& grid, bool overwrite = false,
          const Monitor& monitor = {});

}  // namespace tomodesk::api
