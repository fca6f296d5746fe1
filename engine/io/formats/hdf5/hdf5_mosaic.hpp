// The library keeps every source of a virtual dataset open, at half a megabyte each, and tries all of them at each
// read. So such datasets are put together here. All of this needs the library's lock.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/bytes/input_file.hpp"
#include "engine/io/formats/hdf5/hdf5_library.hpp"

namespace tomodesk {

class Hdf5Mosaic;

/// A dataset that a virtual one draws on.
struct MosaicSource {
    FileVersion file;
    std::string dataset;
    std::vector<hsize_t> sizes;
    /// Null unless it is virtual too.
    std::shared_ptr<const Hdf5Mosaic> mosaic;
};

/// Keeps the sources open that were read last.
class OpenSources {
public:
    static constexpr Index fewest = 8, most = 32;

    explicit OpenSources(Index count = fewest, HighFive::DataSetAccessProps access = {})
        : count_(count), access_(std::move(access)) {}

    /// Valid until the next call. Throws InputError if the file has changed.
    hid_t get(const std::shared_ptr<const MosaicSource>& source);
    void closeAll() { open_.clear(); }

private:
    Index count_;
    HighFive::DataSetAccessProps access_;
    /// The latest first.
    std::list<std::pair<std::shared_ptr<const MosaicSource>, HighFive::DataSet>> open_;
};

/// A virtual dataset. It holds nothing of the library's, and about 300 bytes for each piece.
class Hdf5Mosaic {
public:
    struct Piece {
        /// `target` and `part` are as in VirtualMapping, and the source is large enough for them.
        Piece(std::shared_ptr<const MosaicSource> from, hid_t target, hid_t part, const std::vector<hsize_t>& whole);

        std::shared_ptr<const MosaicSource> source;
        /// Encoded selections.
        std::vector<char> target, part;
        /// The corners of the box around `target`.
        std::vector<hsize_t> first, last;
    };

    /// Where pieces overlap, the later one counts. `gapValue` is given if they leave gaps.
    Hdf5Mosaic(std::vector<hsize_t> sizes, std::vector<Piece> pieces, std::optional<double> gapValue);

    /// As H5Dread does, but both selections must be dataspaces.
    void read(hid_t type, hid_t memory, hid_t selection, void* to, OpenSources& sources) const;

private:
    /// In the order in which they were given.
    std::vector<std::size_t> piecesNear(hid_t selection) const;

    std::vector<hsize_t> sizes_;
    std::vector<Piece> pieces_;
    std::optional<double> gapValue_;
    /// The pieces by their first plane, and the farthest plane that any up to each of them reaches.
    std::vector<std::size_t> order_;
    std::vector<hsize_t> reach_;
};

}  // namespace tomodesk
