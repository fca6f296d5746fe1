#include "engine/corrections/framing.hpp"

#include "engine/core/read_only_storage.hpp"
#include "engine/io/keys.hpp"

namespace tomodesk {
namespace {

/// What is kept of a turned frame, before binning.
struct Crop {
    Range columns, rows;

    Crop(const Framing& framing, Shape turned)
        : columns(checked(framing.columns, turned.columns)), rows(checked(framing.rows, turned.rows)) {}

    Shape shape(Index views) const { return {columns.size(), rows.size(), views}; }

private:
    static Range checked(std::optional<Range> given, Index size) {
        const Range all{0, size}, kept = given.value_or(all);
        require(!kept.empty() && all.contains(kept), "the crop lies within the frames");
        return kept;
    }
};

Range flipped(Range range, Index size) {
    return {size - range.end, size - range.begin};
}

class FramedStorage final : public ReadOnlyStorage {
public:
    FramedStorage(Array stored, const Framing& framing)
        : stored_(std::move(stored)),
          framing_(framing),
          crop_(framing, framing.turned(stored_.shape())),
          binning_(framing.bin, crop_.shape(1)) {}

    bool decodesWholePlanes() const override {
        return framing_.rotation % 180 != 0 || stored_.storage().decodesWholePlanes();
    }

    void readRows(Index plane, Range rows, float* to) const override {
        const Index view = framing_.storedView(plane);
        const Range wanted = binning_.sourceRows(rows).shifted(crop_.rows.begin);
        if (!binning_.any()) return readTurned(view, wanted, to);
        const auto fine = std::make_unique_for_overwrite<float[]>(wanted.size() * crop_.columns.size());
        readTurned(view, wanted, fine.get());
        binning_.average(fine.get(), crop_.columns.size(), rows.size(), to);
    }

private:
    void readTurned(Index view, Range rows, float* to) const {
        const Range columns = crop_.columns;
        if (!framing_.mirrored) return readRotated(view, columns, rows, to);
        const Shape shape = stored_.shape();
        readRotated(view, flipped(columns, framing_.rotation % 180 == 0 ? shape.columns : shape.rows), rows, to);
        for (Index row = 0; row < rows.size(); ++row, to += columns.size()) std::reverse(to, to + columns.size());
    }

    /// Reads only the stored rows that hold these columns and rows of the rotated frame.
    void readRotated(Index view, Range columns, Range rows, float* to) const {
        const Index width = stored_.shape().columns, height = stored_.shape().rows, rotation = framing_.rotation;
        if (rotation == 0 && columns.size() == width) return tomodesk::readRows(stored_, view, rows, to);

        // Turned pixel (row, column) is stored pixel number first + row * down + column * across.
        struct Walk {
            Range source;
            Index first, down, across;
        };
        const auto walkOver = [&](Range strip) {
            return rotation == 0     ? Walk{rows, 0, width, 1}
                   : rotation == 90  ? Walk{strip, width - 1, -1, width}
                   : rotation == 180 ? Walk{flipped(rows, height), width * height - 1, -width, -1}
                                     : Walk{flipped(strip, height), width * (height - 1), 1, -width};
        };
        // A quarter turn goes in narrow strips, whose source lines stay in the cache from reading to turning.
        constexpr Index bandColumns = 128, stripColumns = 32;
        const bool byStrips = rotation % 180 != 0 && !stored_.storage().decodesWholePlanes();
        const std::vector<Range> bands = columns.split(byStrips ? bandColumns : columns.size());
        const auto source = std::make_unique_for_overwrite<float[]>(walkOver(bands.front()).source.size() * width);
        for (const Range band : bands) {
            const Walk walk = walkOver(band);
            tomodesk::readRows(stored_, view, walk.source, source.get());
            for (const Range strip : band.split(rotation % 180 == 0 ? width : stripColumns)) {
                for (Index row = rows.begin; row < rows.end; ++row) {
                    const Index from = walk.first + row * walk.down - walk.source.begin * width;
                    const Index into = (row - rows.begin) * columns.size() - columns.begin;
                    for (Index column = strip.begin; column < strip.end; ++column)
                        to[into + column] = source[from + column * walk.across];
                }
            }
        }
    }

    Array stored_;
    Framing framing_;
    Crop crop_;
    Binning binning_;
};

}  // namespace

Shape Framing::turned(Shape stored) const {
    require(rotation >= 0 && rotation < 360 && rotation % 90 == 0, "frames are turned by quarters");
    if (rotation % 180 == 0) return stored;
    if (stored.rows == 1)
        throw OptionError(
            keys::rotateImages,
            "{} would leave frames one column wide: they have one row, as in a sinogram, whose lines must be the views",
            rotation);
    return {stored.rows, stored.columns, stored.planes};
}

Shape Framing::framed(Shape stored) const {
    const Shape cropped = Crop(*this, turned(stored)).shape(views.empty() ? stored.planes : std::ssize(views));
    if (bin < 1 || bin > cropped.columns)
        throw OptionError(keys::bin, "it is {}, not from 1 to the frames' {} columns", bin, cropped.columns);
    for (const Index view : views)
        if (view < 0 || view >= stored.planes)
            throw InputError("there is no view {}: the scan's views are 0 to {}", view, stored.planes - 1);
    return Binning(bin, cropped).binned(cropped);
}

Array framed(const Array& stored, const Framing& framing) {
    if (framing == Framing()) return stored;
    const Shape shape = framing.framed(stored.shape());
    return {std::make_shared<FramedStorage>(stored, framing), shape};
}

Geometry framed(const Geometry& turned, const Framing& framing) {
    Framing rest = framing;
    rest.rotation = 0;
    rest.mirrored = false;
    if (rest == Framing()) return turned;
    const Shape shape = rest.framed(turned.stackShape());
    const Crop crop(rest, turned.stackShape());
    const Binning binning(rest.bin, crop.shape(1));
    const double column = crop.columns.begin + (shape.columns * binning.columns - 1) / 2.0;
    const double row = crop.rows.begin + (shape.rows * binning.rows - 1) / 2.0;

    Geometry geometry{turned.beam, turned.detector, shape.columns, shape.rows};
    for (Index index = 0; index < shape.planes; ++index) {
        const View& view = turned.views[rest.storedView(index)];
        // On a cylinder the new middle has another tangent, which is parallel to the chord around it.
        const Vec3 u =
            turned.detector == DetectorShape::flat
                ? view.u
                : unit(turned.pixelPosition(view, column + 1, row) - turned.pixelPosition(view, column - 1, row)) *
                      length(view.u);
        geometry.views.push_back(
            {view.source, turned.pixelPosition(view, column, row), u * binning.columns, view.v * binning.rows});
    }
    return geometry;
}

}  // namespace tomodesk
