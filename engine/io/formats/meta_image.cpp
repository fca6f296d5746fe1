#include <metaImage.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <mutex>
#include <sstream>

#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// With a number, the keys of the pieces of VolumeHeader::record.
constexpr std::string_view recordKey = "tomodesk_";

/// MetaIO complains to std::cerr, and keeps state in globals.
class QuietMetaIo {
public:
    QuietMetaIo() : lock_(mutex), original_(std::cerr.rdbuf(&complaints_)) {}
    ~QuietMetaIo() { std::cerr.rdbuf(original_); }

    std::string firstComplaint() const {
        const std::string all = complaints_.str();
        return all.substr(0, all.find('\n'));
    }

private:
    static inline std::mutex mutex;
    std::scoped_lock<std::mutex> lock_;
    std::stringbuf complaints_;
    std::streambuf* original_;
};

/// What MetaIO does not tell, or does not survive.
struct HeaderOutline {
    Index bytes = 0;
    bool hasSpacing = false, hasOrigin = false, saysText = false;
    std::string unit = "mm";
};

HeaderOutline outlineOf(const InputFile& file) {
    constexpr Index longestHeader = Index{1} << 20;
    const std::string text = file.text(0, longestHeader);
    HeaderOutline outline;
    while (outline.bytes < std::ssize(text)) {
        const std::size_t end = std::min(text.find('\n', outline.bytes), text.size() - 1) + 1;
        const std::string_view line(text.data() + outline.bytes, end - outline.bytes);
        outline.bytes = end;
        const auto words = splitWords(line, " \t\r\n=:");
        if (words.size() < 2 || words[0].starts_with(recordKey)) continue;
        const std::string_view key = words[0];
        if (key == "ElementDataFile") return outline;
        // MetaIO reads this many numbers into arrays of a fixed size.
        if (line.find("NDims") != std::string::npos && (words.size() != 2 || words[1].size() != 1))
            throw InputError("{} has {}: only 2D and 3D images are read", file.name(), excerpt(line));
        outline.hasSpacing |= key == "ElementSpacing" || key == "ElementSize";
        outline.hasOrigin |= key == "Offset" || key == "Position" || key == "Origin";
        outline.saysText |= key == "BinaryData" && lowerCase(words[1]) == "false";
        if (key == "DistanceUnits" && words[1] != "?") outline.unit = words[1];
        const bool numbers = key == "DimSize" || key == "ElementSpacing" || key == "Offset";
        if (numbers &&
            !std::all_of(words.begin() + 1, words.end(), [](auto word) { return parseNumber(word).has_value(); }))
            throw InputError("{} has {}: numbers with decimal points are expected", file.name(), excerpt(line));
    }
    throw InputError("{} is not a MetaImage file, or is cut off: no ElementDataFile line ends its header", file.name());
}

SampleType sampleTypeOf(const MetaImage& header, const InputFile& file) {
    const auto among = [&](std::initializer_list<MET_ValueEnumType> types) {
        return std::ranges::count(types, header.ElementType()) != 0;
    };
    const bool isSigned = among({MET_CHAR, MET_SHORT, MET_INT, MET_LONG, MET_LONG_LONG});
    const bool isUnsigned = among({MET_UCHAR, MET_USHORT, MET_UINT, MET_ULONG, MET_ULONG_LONG});
    if (header.ElementNumberOfChannels() != 1 || !(isSigned || isUnsigned || among({MET_FLOAT, MET_DOUBLE})))
        throw InputError("{} does not hold one number a pixel: see its ElementType and ElementNumberOfChannels",
                         file.name());
    int bytes = 0;
    MET_SizeOfType(header.ElementType(), &bytes);
    return {SampleType::kindOf(!isSigned && !isUnsigned, isSigned), bytes, header.BinaryDataByteOrderMSB(),
            header.ElementToIntensityFunctionSlope(), header.ElementToIntensityFunctionOffset()};
}

RawData dataOf(const MetaImage& header, const HeaderOutline& outline, const std::filesystem::path& path) {
    const std::string name = header.ElementDataFileName();
    if (outline.saysText || name.starts_with("LIST") || (name.find('%') != std::string::npos))
        throw InputError("{} keeps its pixels as text or in a list of files; only one binary block is read",
                         path.native());
    const bool local = lowerCase(name) == "local";
    const Index start = header.HeaderSize() != 0 ? header.HeaderSize() : local ? outline.bytes : 0;
    RawData data{local ? path : path.parent_path() / name};
    if (std::error_code ignored; !exists(data.path, ignored))
        throw InputError("{} keeps its pixels in {}, which is missing", path.native(), excerpt(name));
    if (header.CompressedData())
        data.deflatedAt = start;
    else
        data.offset = start;
    return data;
}

std::string words(Vec3 vector) {
    return fmt::format("{} {} {}", vector.x, vector.y, vector.z);
}

}  // namespace

ImageStack openMetaImage(const std::filesystem::path& path, Progress& progress) {
    const InputFile file(path);
    const HeaderOutline outline = outlineOf(file);
    MetaImage header;
    {
        const QuietMetaIo quiet;
        std::ifstream stream(path, std::ios::binary);
        if (!header.ReadStream(0, &stream, false))
            throw InputError("{} has a faulty MetaImage header: {}", file.name(), excerpt(quiet.firstComplaint()));
    }
    const int dimensions = header.NDims();
    const Shape shape = checkedShape(path, std::vector<Index>(header.DimSize(), header.DimSize() + dimensions));

    ImageStack stack{"MetaImage", sampleTypeOf(header, file)};
    const RawData data = dataOf(header, outline, path);
    stack.values = openRawData(data, stack.type, shape, progress);
    stack.files = {data.path};
    stack.twoDimensional = dimensions == 2;
    const double unit = millimetresPer(outline.unit).value_or(1);
    std::array<Vec3, 3> steps{Vec3{}, Vec3{}, Vec3{0, 0, dimensions == 2 ? unit * header.ElementSpacing()[0] : 0}};
    Vec3 origin;
    for (int axis = 0; axis < std::min(dimensions, 3); ++axis) {
        origin[axis] = unit * header.Offset(axis);
        for (int part = 0; part < std::min(dimensions, 3); ++part)
            steps[axis][part] = header.TransformMatrix(axis, part);
        // MetaIO leaves the matrix zero if the file has none.
        if (steps[axis] == Vec3{}) steps[axis][axis] = 1;
        steps[axis] = steps[axis] * (unit * header.ElementSpacing(axis));
    }
    stack.setSteps(steps);
    if (!outline.hasSpacing) stack.spacing.reset();
    if (outline.hasOrigin) stack.origin = origin;
    if (!millimetresPer(outline.unit)) stack.dropPlacement(outline.unit, progress);
    return stack;
}

std::string metaImageHeader(const VolumeHeader& header) {
    const Grid& grid = header.grid;
    std::string text = fmt::format(
        "ObjectType = Image\nNDims = 3\nBinaryData = True\nBinaryDataByteOrderMSB = False\nCompressedData = False\n"
        "TransformMatrix = {} {} {}\nOffset = {}\nElementSpacing = {}\nDimSize = {} {} {}\nElementType = MET_{}\n",
        words(grid.axes[0]), words(grid.axes[1]), words(grid.axes[2]), words(grid.origin), words(grid.voxel),
        grid.size.columns, grid.size.rows, grid.size.planes,
        header.type.bytes == 1   ? "UCHAR"
        : header.type.bytes == 2 ? "USHORT"
                                 : "FLOAT");
    if (header.window)
        text += fmt::format("ElementToIntensityFunctionSlope = {}\nElementToIntensityFunctionOffset = {}\n",
                            header.type.slope, header.type.intercept);
    // MetaIO fails on a value of 500 letters, and trims one that has no quotes around it.
    constexpr std::size_t longestPiece = 400;
    for (std::size_t piece = 0; piece * longestPiece < header.record.size(); ++piece)
        text +=
            fmt::format("{}{} = '{}'\n", recordKey, piece, header.record.substr(piece * longestPiece, longestPiece));
    return text + "ElementDataFile = LOCAL\n";
}

}  // namespace tomodesk
