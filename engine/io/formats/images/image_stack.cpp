#include "engine/io/formats/images/image_stack.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/bytes/inflated_file.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

class RawStorage final : public ReadOnlyStorage {
public:
    RawStorage(std::shared_ptr<ByteSource> source, Index offset, const SampleType& type, Shape shape)
        : source_(std::move(source)), offset_(offset), type_(type), shape_(shape) {}

    bool decodesWholePlanes() const override { return source_->compressed(); }

    void readRows(Index plane, Range rows, float* to) const override {
        const Index first = (plane * shape_.rows + rows.begin) * shape_.columns;
        readSamples(*source_, offset_ + first * type_.bytes, type_, rows.size() * shape_.columns, to);
    }

private:
    std::shared_ptr<ByteSource> source_;
    Index offset_;
    SampleType type_;
    Shape shape_;
};

class DecodedStorage final : public ReadOnlyStorage {
public:
    DecodedStorage(FileVersion version, DecodeRows decode) : version_(std::move(version)), decode_(std::move(decode)) {}

    bool decodesWholePlanes() const override { return true; }
    void readRows(Index plane, Range rows, float* to) const override { decode_(InputFile(version_), plane, rows, to); }

private:
    FileVersion version_;
    DecodeRows decode_;
};

class ScaledStorage final : public ReadOnlyStorage {
public:
    ScaledStorage(Array stored, double slope, double intercept)
        : stored_(std::move(stored)), slope_(slope), intercept_(intercept) {}

    bool decodesWholePlanes() const override { return stored_.storage().decodesWholePlanes(); }
    std::optional<Shape> jointBlock() const override { return stored_.storage().jointBlock(); }

    void readRows(Index plane, Range rows, float* to) const override {
        tomodesk::readRows(stored_, plane, rows, to);
        for (float& value : std::span(to, rows.size() * stored_.shape().columns)) value = slope_ * value + intercept_;
    }

private:
    Array stored_;
    double slope_, intercept_;
};

/// The planes of several arrays, one after another.
class JoinedStorage final : public ReadOnlyStorage {
public:
    void append(const Array& part) {
        parts_.push_back(part);
        ends_.push_back(planes() + part.shape().planes);
        wholePlanes_ |= part.storage().decodesWholePlanes();
    }
    Index planes() const { return ends_.empty() ? 0 : ends_.back(); }

    bool decodesWholePlanes() const override { return wholePlanes_; }

    void readRows(Index plane, Range rows, float* to) const override {
        const auto end = std::ranges::upper_bound(ends_, plane);
        const Array& part = parts_[end - ends_.begin()];
        tomodesk::readRows(part, plane - (*end - part.shape().planes), rows, to);
    }

private:
    std::vector<Array> parts_;
    std::vector<Index> ends_;
    bool wholePlanes_ = false;
};

/// Images that are first transposed, if they are, and then flipped.
class TurnedStorage final : public ReadOnlyStorage {
public:
    TurnedStorage(Array stored, int orientation)
        : stored_(std::move(stored)),
          transposed_(orientation > 4),
          columnsReversed_(orientation % 4 >= 2),
          rowsReversed_(orientation % 4 == 0 || orientation % 4 == 3) {}

    Shape shape() const {
        const Shape stored = stored_.shape();
        return transposed_ ? Shape{stored.rows, stored.columns, stored.planes} : stored;
    }
    bool decodesWholePlanes() const override { return transposed_ || stored_.storage().decodesWholePlanes(); }

    void readRows(Index plane, Range rows, float* to) const override {
        const Index columns = shape().columns, height = shape().rows;
        if (rowsReversed_) rows = {height - rows.end, height - rows.begin};
        if (transposed_)
            readColumns(plane, rows, to);
        else
            tomodesk::readRows(stored_, plane, rows, to);
        // Reversing all of them reverses both the rows and the columns.
        if (rowsReversed_) std::reverse(to, to + rows.size() * columns);
        if (rowsReversed_ != columnsReversed_)
            for (Index row = 0; row < rows.size(); ++row) std::reverse(to + row * columns, to + (row + 1) * columns);
    }

private:
    void readColumns(Index plane, Range columns, float* to) const {
        const Shape shape = stored_.shape();
        const std::vector<float> image = stored_.planes({plane, plane + 1}).values();
        constexpr Index cacheLineFloats = 16;
        for (const Range rows : Range{0, shape.rows}.split(cacheLineFloats))
            for (Index column = columns.begin; column < columns.end; ++column)
                for (Index row = rows.begin; row < rows.end; ++row)
                    to[(column - columns.begin) * shape.rows + row] = image[row * shape.columns + column];
    }

    Array stored_;
    bool transposed_, columnsReversed_, rowsReversed_;
};

}  // namespace

void ImageStack::checkGray() const {
    if (savedAsColors) values.planes({0, 1}).values();
}

void ImageStack::dropPlacement(std::string_view unit, Progress& progress) {
    spacing.reset();
    origin.reset();
    if (const std::string name = lowerCase(unit); !name.starts_with("pix") && name != "px" && !name.starts_with("vox"))
        progress.warn(fmt::format(
            "The size of the {} pixels is stated in {}, which is no known unit of length, so it is not used.", format,
            excerpt(unit)));
}

void ImageStack::turnUpright(int orientation) {
    if (orientation < 2 || orientation > 8) return;
    const auto turned = std::make_shared<TurnedStorage>(values, orientation);
    values = Array(turned, turned->shape());
    if (spacing && orientation > 4) std::swap(spacing->x, spacing->y);
    origin.reset();
}

void ImageStack::setSteps(const std::array<Vec3, 3>& steps) {
    spacing = Vec3{length(steps[0]), length(steps[1]), length(steps[2])};
    std::ranges::transform(steps, axes.begin(), unit<double>);
}

void noteFile(std::vector<std::filesystem::path>& files, const std::filesystem::path& path) {
    if (std::ranges::find(files, path) == files.end()) files.push_back(path);
}

Shape checkedShape(const std::filesystem::path& path, std::span<const Index> sizes) {
    constexpr Index longestSide = Index{1} << 24, largestPlane = Index{1} << 30;
    const auto refusal = [&](const char* reason) {
        return InputError("{} has a size of {}: {}", path.native(), fmt::join(sizes, " x "), reason);
    };
    if (sizes.size() < 2 || std::any_of(sizes.begin() + std::min<Index>(3, std::ssize(sizes)), sizes.end(),
                                        [](Index size) { return size != 1; }))
        throw refusal("only 2D and 3D images are read");
    if (std::ranges::min(sizes) < 1) throw refusal("it holds no image");
    if (std::ranges::max(sizes) > longestSide || sizes[0] * sizes[1] > largestPlane)
        throw refusal("the limits are 2^24 a side and 2^30 pixels an image");
    return {sizes[0], sizes[1], sizes.size() > 2 ? sizes[2] : 1};
}

Array storedSamples(std::shared_ptr<ByteSource> source, Index offset, const SampleType& type, Shape shape) {
    return {std::make_shared<RawStorage>(std::move(source), offset, type, shape), shape};
}

Array openRawData(const RawData& data, const SampleType& type, Shape shape, Progress& progress) {
    const auto file = std::make_shared<InputFile>(data.path);
    const Index bytes = shape.count() * type.bytes;
    const Index offset = data.offset == -1 && !data.deflatedAt ? std::max(file->size() - bytes, Index{0}) : data.offset;
    if (offset < 0 || offset > (Index{1} << 48))
        throw InputError("{} gives an impossible start for its pixels: byte {}", file->name(), offset);
    std::shared_ptr<ByteSource> source = file;
    if (data.deflatedAt) {
        source = inflatedFile(file, *data.deflatedAt, offset + bytes, progress);
    } else {
        file->checkHolds(offset, bytes);
        constexpr Index lineEnd = 2;
        if (const Index unused = file->size() - offset - bytes; unused > lineEnd)
            progress.warn(fmt::format(
                "{} has {} bytes more than its header calls for; check its size, {} x {} x {}, and its type, {}",
                file->name(), unused, shape.columns, shape.rows, shape.planes, type.name()));
    }
    return storedSamples(source, offset, type, shape);
}

Array decodedPlanes(FileVersion version, Shape shape, DecodeRows decode) {
    return {std::make_shared<DecodedStorage>(std::move(version), std::move(decode)), shape};
}

Array joinedPlanes(const std::vector<Array>& parts) {
    const auto joined = std::make_shared<JoinedStorage>();
    for (const Array& part : parts) joined->append(part);
    return {joined, {parts.at(0).shape().columns, parts[0].shape().rows, joined->planes()}};
}

Array rescaled(const Array& stored, double slope, double intercept) {
    return {std::make_shared<ScaledStorage>(stored, slope, intercept), stored.shape()};
}

}  // namespace tomodesk
