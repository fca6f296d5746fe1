#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "tomodesk/geometry.hpp"

namespace tomodesk::api {

/// Options, with values as they would be typed.
using Preset = std::map<std::string, std::string>;

struct Calibration {
    /// In pixels. An uncertainty is about one standard deviation.
    double center = 0, centerUncertainty = 0;
    /// In degrees. If the data can't decide it, it is the scan's own and has no uncertainty.
    double tilt = 0;
    std::optional<double> tiltUncertainty;
    /// The value and the uncertainty of the other options that were found with one, such as "slant".
    std::map<std::string, std::array<double, 2>> found;
    /// The scanner's whole geometry, for other scans that it takes.
    Preset preset;
};

struct Result {
    Grid grid;
    /// Such as "cuda:0 (NVIDIA H100)".
    std::string device;
    /// The norm of Ax - b after each iteration.
    std::vector<double> residuals;
    /// The options that were found from the scan, with values as they would be typed.
    std::map<std::string, std::string> found;
};

/// Projections, and options for them. Each call opens the files anew.
class Scan {
public:
    /// Whatever `tomodesk reconstruct` opens, a saved job included.
    explicit Scan(const std::filesystem::path& path, Options options = {});
    /// The frames, like any array among the options, must outlive the Scan and its copies. They are not changed.
    explicit Scan(ConstArray frames, Options options = {});

    /// Scans of one sample at several heights, as one, in the first one's coordinates. Each keeps its own options for
    /// how it was taken and is corrected, unless the whole has them. Frames must be in host memory.
    static Scan joined(std::vector<Scan> scans, Options options = {});

    /// The same projections, with `options` laid over these. Earlier ones that they rule out are left out, with a
    /// warning.
    Scan with(const Options& options) const;

    /// The same scan after the search for all that the options leave open, which its calls then don't repeat. The
    /// frames must stay as they are.
    Scan searched(const Monitor& monitor = {}) const;

    /// How many volumes "views-per-volume" makes; else 1. It reads no frames.
    std::int64_t times() const;
    /// One of those, counted from 0. The search of a searched scan holds for all.
    Scan atTime(std::int64_t time) const;

    /// Of all frames, whole and unbinned; of the first one's if scans are joined.
    /// It needs no geometry, and reads no frames.
    Shape shape() const;
    /// Of the volume. Unless `center` is given, that takes the search.
    Grid grid() const;
    /// Of the line integrals, after the search.
    Geometry geometry(const Monitor& monitor = {}) const;

    /// The frames in use, corrected, into an array in host memory of geometry().shape().
    void lineIntegrals(Array stack, const Monitor& monitor = {}) const;
    /// For each stored view, the column shift and the row shift in pixels and the turn in degrees that undo its
    /// movement, after the search. Zeros if none is applied.
    std::vector<std::array<double, 3>> motion(const Monitor& monitor = {}) const;

    /// Finds the center of rotation and the detector's tilt, and what else the options leave to a search.
    Calibration calibrate(const Monitor& monitor = {}) const;
    /// Into an array of grid().shape(), in attenuation per mm.
    Result reconstruct(Array volume, const Monitor& monitor = {}) const;

private:
    friend class OpenScan;
    struct Searched;

    Scan() = default;

    /// It has one of these three.
    std::vector<Scan> parts_;
    std::filesystem::path path_;
    ConstArray frames_;
    /// The constructor's, then those of each `with`.
    std::vector<Options> layers_;
    std::shared_ptr<const Searched> searched_;
};

/// Writes a volume from host memory as float32, whole or not at all. The name chooses the format.
void save(const std::filesystem::path& path, ConstArray volume, const Grid& grid, bool overwrite = false,
          const Monitor& monitor = {});

/// The options in a scanner preset, or in any job file.
Preset loadPreset(const std::filesystem::path& path);
/// Writes a job file with no scan, whole or not at all.
void savePreset(const std::filesystem::path& path, const Preset& preset, bool overwrite = false);

}  // namespace tomodesk::api
