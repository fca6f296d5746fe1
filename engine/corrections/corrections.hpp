// What is done to frames after the flat field and the dark field. docs/guide/corrections.md gives the methods.
#pragma once

#include <span>

#include "engine/corrections/framing.hpp"
#include "engine/geometry/keys.hpp"
#include "engine/io/keys.hpp"
#include "engine/options/settings.hpp"

// The corrections, in the order in which they apply. Each is defined in steps/.
#define TOMODESK_CORRECTIONS(CORRECTION) \
    CORRECTION(flatTimes)                \
    CORRECTION(doses)                    \
    CORRECTION(zingers)                  \
    CORRECTION(air)                      \
    CORRECTION(binAndLogarithm)          \
    CORRECTION(rings)                    \
    CORRECTION(phase)                    \
    CORRECTION(beamHardening)            \
    CORRECTION(columnShifts)             \
    CORRECTION(rowShifts)                \
    CORRECTION(metal)

namespace tomodesk {

struct CorrectionChain;
struct Preparing;
struct StoredScan;

/// What a correction may ask of a job's scan.
struct ScanInUse {
    const StoredScan& stored;
    /// The rotation and the mirroring, and the whole frames after those. The geometry is theirs, or empty.
    Framing turn;
    Shape frames;
    const Geometry& geometry;
    /// The views in use are 0 if unknown.
    Index views = 0, flats = 0;
};

/// In binned pixels.
struct Halo {
    Index columns = 0, rows = 0;
};

/// A step on frames. Numbers describe it in full: lengths are in unbinned pixels of the turned frame, and lists have an
/// entry for each stored view. With no numbers it is left out.
struct Correction {
    /// The first is blamed for bad input.
    std::vector<OptionId> options;
    Numbers (*resolve)(Settings& job, const ScanInUse& scan) = nullptr;
    /// The chain holds the steps before it.
    void (*add)(const Numbers& numbers, CorrectionChain& chain, const Preparing& scan);
    /// What it reads beyond the pixels that it gives.
    Halo (*halo)(const Numbers& numbers, const Binning& binning) = nullptr;
    /// The memory that it keeps, in frames.
    Index (*tables)(const Numbers& numbers) = nullptr;
    /// How long `add` takes, compared with averaging the flats.
    double setUpTime = 0;
    /// It is added even with no numbers.
    bool always = false;
    /// The scan can't be measured without it, and it needs no pass over the scan.
    bool basic = false;
    /// The name of its numbers in a checkpoint's fingerprint, if they may come from the scan's files.
    std::string_view fingerprint;
};

namespace correction {
#define TOMODESK_DECLARE_CORRECTION(name) extern const Correction name;
TOMODESK_CORRECTIONS(TOMODESK_DECLARE_CORRECTION)
}  // namespace correction

std::span<const Correction* const> allCorrections();

/// The corrections of one job.
class Corrections {
public:
    /// Empty if it is left out.
    const Numbers& of(const Correction& correction) const;
    Corrections& set(const Correction& correction, Numbers numbers);
    Corrections only(std::initializer_list<const Correction*> kept) const;
    Corrections basic() const;
    Halo halo(const Binning& binning) const;
    Index tables() const;

    bool operator==(const Corrections&) const = default;

private:
    std::map<const Correction*, Numbers> chosen_;
};

/// An error in the job's options is added to its errors, and that correction is left out.
Corrections resolveCorrections(Settings& job, const ScanInUse& scan);

/// A rectangle of the turned frame.
struct Patch {
    Range columns, rows;

    bool operator==(const Patch&) const = default;
};

/// The one that correction::air measures.
std::optional<Patch> airPatchOf(const Corrections& corrections);

namespace keys {
extern const Key<std::string> interpolateFlats, rings, metal;
extern const Key<Numbers> airPatch;
extern const Key<double> ringWidth, cupping;
extern const Key<std::filesystem::path> columnShifts, rowShifts;
}  // namespace keys

}  // namespace tomodesk
