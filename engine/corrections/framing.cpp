#include "engine/corrections/framing.hpp"

#include "engine/core/read_only_storage.hpp"
#include "engine/core/reorientation.hpp"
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

Reorientation reorientationOf(const Framing& framing) {
    const int rotation = framing.rotation;
    return {.transposed = rotation % 180 != 0,
            .rowsReversed = rotation == 90 || rotation == 180,
            .columnsReversed = (rotation >= 180) != framing.mirrored};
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
        reorientationOf(framing_).read(stored_, view, crop_.columns, rows, to);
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
