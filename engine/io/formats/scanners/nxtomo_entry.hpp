#pragma once

#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {

/// Where the groups of one NXtomo entry are, and what each of its frames is.
struct NxTomoEntry {
    NxTomoEntry(const Hdf5File& holder, std::string group);

    /// The first of the file's; nothing if it has none.
    static std::optional<NxTomoEntry> find(const Hdf5File& file, Progress& progress);

    /// The group of this class, which holds `field` if that is given; else the one of the usual name.
    std::string member(const std::string& parent, std::string_view kind, const char* usualName,
                       const std::string& field) const;
    /// The full name of a field that NXtomo calls for. Throws InputError if it is missing.
    std::string needed(const std::string& group, const char* field) const;
    /// Fills in the frames' numbers, by their image keys.
    void sortFrames(Index count);

    const Hdf5File& file;
    std::string name, instrument, detector, sample;
    Index frames = 0;
    std::vector<Index> views, flats, darks;
};

/// The angles, the flips, the beam and the pixel size, for frames of `columns`.
StatedGeometry readNxTomoGeometry(const NxTomoEntry& entry, Index columns, Progress& progress);

/// Sets the doses of a scan, from the monitor and the exposures, unless all are alike.
void readNxTomoDoses(const NxTomoEntry& entry, StoredScan& scan, Progress& progress);

}  // namespace tomodesk
