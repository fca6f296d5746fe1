#include <algorithm>
#include <cmath>

#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/scanners/compound_file.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

constexpr Index mostImages = Index{1} << 20, imagesInAStorage = 100;

class ZeissFile {
public:
    ZeissFile(const std::filesystem::path& path, Progress& progress) : file_(path), progress_(progress) {
        if (!has("ImageInfo/NoOfImages"))
            throw InputError("{} is not a Zeiss file: it lacks ImageInfo/NoOfImages", file_.name());
        shape_ = checkedShape(path, std::array{whole("ImageInfo/ImageWidth"), whole("ImageInfo/ImageHeight"),
                                               count("ImageInfo/NoOfImages")});
    }

    ImageStack frames() const {
        Names streams;
        for (Index image = 0; image < shape_.planes; ++image)
            streams.push_back(fmt::format("ImageData{}/Image{}", image / imagesInAStorage + 1, image + 1));
        return images(streams, "ImageInfo/DataType");
    }

    StoredScan scan() const {
        if (const std::string mode = "ImageInfo/AcquisitionMode"; has(mode) && whole(mode) != 0)
            throw InputError("{} is not a tomography: its {} is {}, not 0", file_.name(), mode, whole(mode));
        StoredScan scan = scanOfImages(frames());
        StatedGeometry& geometry = scan.geometry;
        readUnlessReplaced(geometry, keys::flat, [&] { scan.flats = flats(); });
        readUnlessReplaced(geometry, keys::angles, [&] { geometry.angles = negated(eachView("ImageInfo/Angles")); });
        geometry.directionGuessed = true;
        readBeam(geometry);
        readShifts(geometry);
        return scan;
    }

private:
    bool has(const std::string& name) const { return file_.find(name) != nullptr; }

    template <class Value>
    std::vector<Value> values(const std::string& name, Index count) const {
        const auto stream = file_.open(name);
        if (const Index stored = stream->size() / sizeof(Value); stored < count)
            throw InputError("{} holds {} numbers in {}, in place of {}", file_.name(), stored, name, count);
        std::vector<Value> result(count);
        stream->read(0, count * sizeof(Value), result.data());
        return result;
    }

    Index whole(const std::string& name) const { return values<std::uint32_t>(name, 1)[0]; }

    Index count(const std::string& name) const {
        if (const Index stated = whole(name); stated <= mostImages) return stated;
        throw InputError("{} gives {} as {}; the limit is {}", file_.name(), name, whole(name), mostImages);
    }

    std::vector<double> numbers(const std::string& name, Index count) const {
        const std::vector<float> stored = values<float>(name, count);
        for (const float value : stored)
            if (!(std::abs(value) < 1e9)) throw InputError("{} holds {} in {}", file_.name(), value, name);
        return {stored.begin(), stored.end()};
    }

    std::vector<double> eachView(const std::string& name) const { return numbers(name, shape_.planes); }

    static std::vector<double> negated(std::vector<double> values) {
        for (double& value : values) value = 0 - value;
        return values;
    }

    /// Checks each stream's length, and that its end lies in the file.
    ImageStack images(const Names& streams, const std::string& typeName) const {
        constexpr Index uint16Code = 5, float32Code = 10;
        const Index code = whole(typeName);
        if (code != uint16Code && code != float32Code)
            throw InputError("{} gives {} as {}; 5 (uint16) and 10 (float32) are read", file_.name(), typeName, code);
        const SampleType type = code == uint16Code ? SampleType{SampleType::Kind::unsignedInteger, 2} : SampleType{};
        const Index bytes = shape_.planeSize() * type.bytes;
        for (const std::string& name : streams) {
            progress_.checkpoint();
            const auto stream = file_.open(name);
            if (stream->size() != bytes)
                throw InputError("{} in {} has {} bytes, but an image of {} x {} {} has {}", name, file_.name(),
                                 stream->size(), shape_.columns, shape_.rows, type.name(), bytes);
            char last = 0;
            stream->read(bytes - 1, 1, &last);
        }
        const Shape shape{shape_.columns, shape_.rows, std::ssize(streams)};
        const auto read = [=, file = file_](Index plane, Range rows, float* to) {
            readSamples(*file.open(streams[plane]), rows.begin * shape.columns * type.bytes, type,
                        rows.size() * shape.columns, to);
        };
        ImageStack stack{
            .format = "Zeiss", .type = type, .values = arrayOnDemand(shape, read), .files = {file_.name()}};
        constexpr int bottomRowFirst = 4;
        stack.turnUpright(bottomRowFirst);
        return stack;
    }

    Array flats() const {
        const std::string one = "ReferenceData/", several = "MultiReferenceData/";
        const auto typeIn = [&](const std::string& storage) {
            return has(storage + "DataType") ? storage + "DataType" : "ImageInfo/DataType";
        };
        if (has(one + "Image")) return images({one + "Image"}, typeIn(one)).values;
        Names streams;
        while (has(fmt::format("{}Image{}", several, streams.size() + 1)))
            streams.push_back(fmt::format("{}Image{}", several, streams.size() + 1));
        return streams.empty() ? Array() : images(streams, typeIn(several)).values;
    }

    /// Distances are stored as positions along the beam, so the source's is negative.
    double distance(const std::string& name) const {
        const std::vector<double> all = eachView(name);
        if (const auto [least, most] = std::ranges::minmax(all); most - least > 1e-3 * std::abs(all[0]))
            progress_.warn(fmt::format("{} in {} runs from {:.6g} to {:.6g} mm; the first view's is taken for all.",
                                       name, file_.name(), least, most));
        return std::abs(all[0]);
    }

    /// The stated pixel size is at the sample, in micrometers. Microscopes with a lens count as parallel beam.
    void readBeam(StatedGeometry& geometry) const {
        constexpr Index coneCode = 1;
        const std::string kind = "ImageInfo/XrayGeometry";
        geometry.beam = !has(kind) || whole(kind) == coneCode ? Beam::cone : Beam::parallel;
        double magnification = 1;
        if (geometry.beam == Beam::cone) {
            const double source = distance("ImageInfo/StoRADistance");
            if (source < 1e-9) throw InputError("{} gives ImageInfo/StoRADistance as {}", file_.name(), source);
            geometry.sourceAxis = source;
            geometry.sourceDetector = source + distance("ImageInfo/DtoRADistance");
            magnification = *geometry.sourceDetector / source;
        }
        if (const double pixel = numbers("ImageInfo/PixelSize", 1)[0]; pixel > 0)
            geometry.pixelWidth = geometry.pixelHeight = pixel / 1000 * magnification;
    }

    void readShifts(StatedGeometry& geometry) const {
        if (has("Alignment/X-Shifts") && has("Alignment/Y-Shifts")) {
            std::vector<double> right = eachView("Alignment/X-Shifts"), down = negated(eachView("Alignment/Y-Shifts"));
            const auto moves = [](double shift) { return shift != 0; };
            if (std::ranges::any_of(right, moves) || std::ranges::any_of(down, moves)) {
                geometry.columnShifts = std::move(right);
                geometry.rowShifts = std::move(down);
            }
        }
        double offset = 0;
        for (const char* name : {"ReconSettings/CenterShift", "AutoRecon/CenterShift"})
            if (offset == 0 && has(name)) offset = numbers(name, 1)[0];
        geometry.center = guessOffset(geometry, keys::center, 0.5 * (shape_.columns - 1), offset, "CenterShift");
    }

    CompoundFile file_;
    Progress& progress_;
    Shape shape_;
};

}  // namespace

StoredScan openZeissScan(const std::filesystem::path& path, Progress& progress, const ScanReading& /*reading*/) {
    return ZeissFile(path, progress).scan();
}

ImageStack openZeissImages(const std::filesystem::path& path, OptionId /*option*/, Progress& progress,
                           const ScanReading& /*reading*/) {
    return ZeissFile(path, progress).frames();
}

/// The scanner leaves files that measured its drift beside a scan.
bool isZeissScanName(const std::filesystem::path& path) {
    return !hasExtension(path, "_drift.txrm") && !hasExtension(path, "_warmup.txrm");
}

}  // namespace tomodesk
