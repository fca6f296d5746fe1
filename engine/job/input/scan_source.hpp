// The first stage: a job's scan, flats and darks, opened but not read.
#pragma once

#include "engine/corrections/prepared_scan.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/job/resolve/resolved_job.hpp"
#include "engine/job/stage_cache.hpp"

namespace tomodesk {

/// Stored frames, and how they become line integrals.
struct ScanSource {
    /// Which frames, flats and darks these are.
    struct Origins {
        FileStamp scan, flat, dark;
        /// With no size for the cache.
        ScanReading reading;
        /// The lists of flats and darks that are left out.
        std::string skipped;
        /// The projection mask that they are bridged over, if they are.
        FileStamp mask;

        bool operator==(const Origins&) const = default;
    };
    /// Equal for sources that give equal line integrals.
    using ScanKey = std::tuple<Origins, Framing, FrameValues, std::optional<double>, std::optional<double>, Corrections,
                               double, double>;
    using Key = std::vector<ScanKey>;

    Array stored;
    Preparation preparation;
    Origins origins;
    /// The frames in their files, of which `stored` may be a decoded copy.
    Array inFiles;
    /// None for one scan. Else they are all whose views follow each other, and the members above are the first one's.
    std::vector<ScanSource> joined;
    /// Of one of those, as in ScanPlace.
    double gain = 1, offset = 0;

    Key key() const;
    Shape shape() const;
    /// Of the first scan alone.
    ScanSource withFraming(Framing framing) const;
    /// With no correction but the doses and the shifts, which is enough to measure the scan by, and needs no pass over
    /// it.
    ScanSource plain() const;
    /// The frames are in memory and need no correction.
    bool ready() const;
};

/// The job's, or else the folder of any `output`.
std::filesystem::path scratchFolder(const ResolvedJob& job, const std::filesystem::path& output);

struct OpenedJob {
    ResolvedJob resolved;
    ScanSource source;
    LeastMemory least;
};

class ScanOpener {
public:
    void forget();
    /// Throws only if the scan itself can't be opened.
    OpenedJob open(const Job& job, Command command = Command::reconstruct);
    /// If the scan is compressed across its frames, in blocks too large to keep, it is moved to scratch files. Those go
    /// where the job says, or else beside any `output`.
    void unpack(const Job& job, const std::filesystem::path& output, Progress& progress);
    /// If each frame is compressed and there is room to spare, frames are from now on kept as they are decoded, in
    /// memory or a scratch file, so that the search, the previews and the run decode them once between them.
    void decodeOnce(const Job& job, const std::filesystem::path& output);
    /// Opens the job, and gives every file that its scan, flats and darks are read from.
    std::vector<std::filesystem::path> files(const Job& job, Command command = Command::reconstruct);

private:
    using ImageCache = StageCache<std::tuple<FileStamp, Shape, ScanReading>, ReferenceImages>;

    ScanReading readingOf(const Job& job, Command command) const;
    Reference reference(ResolvedJob& job, const Key<double>& name, const Array& frames, const Array& inScan,
                        ImageCache& kept, Progress& progress) const;
    /// Null unless the job has a projection mask whose pixels could steer its estimates.
    Array maskToBridge(ResolvedJob& job, const Array& frames, Progress& progress);

    ScanReading reading_;
    StageCache<std::pair<FileStamp, ScanReading>, StoredScan> scan_;
    /// A copy of the frames in the second, for as long as those are the scan's.
    Array decoded_, decodedFrom_;
    ImageCache flats_, darks_;
    StageCache<std::pair<FileStamp, Shape>, Array> mask_;
    StageCache<std::tuple<ScanSource::Origins, std::optional<double>, std::optional<double>>,
               std::shared_ptr<SharedFlatField>>
        field_;
};

}  // namespace tomodesk
