#include "engine/io/formats/images/image_stack.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/read_only_storage.hpp"
#include "engine/core/reorientation.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

struct OnDemandStorage final : ReadOnlyStorage {
    bool decodesWholePlanes() const override { return wholePlanes; }
    std::optional<Shape> jointBlock() const override { return joint; }
    void readRows(Index plane, Range rows, float* to) const override { read(plane, rows, to); }

    ReadRows read;
    bool wholePlanes = false;
    std::optional<Shape> joint;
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
    const Reorientation way{.transposed = orientation > 4,
                            .rowsReversed = orientation % 4 == 0 || orientation % 4 == 3,
                            .columnsReversed = orientation % 4 >= 2};
    const Shape shape = way.of(values.shape());
    const auto read = [=, stored = values](Index plane, Range rows, float* to) {
        way.read(stored, plane, {0, shape.columns}, rows, to);
    };
    values = arrayOnDemand(shape, read, way.transposed || values.storage().decodesWholePlanes());
    if (spacing && way.transposed) std::swap(spacing->x, spacing->y);
    origin.reset();
}

void ImageStack::setSteps(const std::array<Vec3, 3>& steps) {
    spacing = Vec3{length(steps[0]), length(steps[1]), length(steps[2])};
    std::ranges::transform(steps, axes.begin(), tomodesk::unit<double>);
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

Array arrayOnDemand(Shape shape, ReadRows read, bool decodesWholePlanes, std::optional<Shape> jointBlock) {
    const auto storage = std::make_shared<OnDemandStorage>();
    storage->read = std::move(read);
    storage->wholePlanes = decodesWholePlanes;
    storage->joint = jointBlock;
    return {storage, shape};
}

Array derivedArray(const Array& source, Shape shape, ReadRows read) {
    return arrayOnDemand(shape, std::move(read), source.storage().decodesWholePlanes(), source.storage().jointBlock());
}

Array storedSamples(std::shared_ptr<ByteSource> source, Index offset, const SampleType& type, Shape shape) {
    const auto read = [=](Index plane, Range rows, float* to) {
        const Index first = (plane * shape.rows + rows.begin) * shape.columns;
        readSamples(*source, offset + first * type.bytes, type, rows.size() * shape.columns, to);
    };
    return arrayOnDemand(shape, read, source->compressed());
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

Array decodedPlanes(const FileVersion& version, Shape shape, const DecodeRows& decode) {
    const auto read = [=](Index plane, Range rows, float* to) { decode(InputFile(version), plane, rows, to); };
    return arrayOnDemand(shape, read, /*decodesWholePlanes=*/true);
}

Array joinedPlanes(const std::vector<Array>& parts) {
    std::vector<Index> starts{0};
    for (const Array& part : parts) starts.push_back(starts.back() + part.shape().planes);
    const auto read = [=](Index plane, Range rows, float* to) {
        const Index part = std::ranges::upper_bound(starts, plane) - starts.begin() - 1;
        readRows(parts[part], plane - starts[part], rows, to);
    };
    return arrayOnDemand(
        {parts.at(0).shape().columns, parts[0].shape().rows, starts.back()}, read,
        std::ranges::any_of(parts, [](const Array& part) { return part.storage().decodesWholePlanes(); }));
}

Array rescaled(const Array& stored, double slope, double intercept) {
    return derivedArray(stored, stored.shape(), [=](Index plane, Range rows, float* to) {
        readRows(stored, plane, rows, to);
        for (float& value : std::span(to, rows.size() * stored.shape().columns)) value = slope * value + intercept;
    });
}

}  // namespace tomodesk
