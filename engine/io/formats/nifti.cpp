#include <nifti1_io.h>
#include <zlib.h>

#include <cstring>
#include <map>

#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// NIfTI's x and y point the other way from those of MetaImage, ITK and this program.
constexpr Vec3 mirror{-1, -1, 1};
constexpr int headerBytes = sizeof(nifti_1_header), extensionFlagBytes = 4;

struct Header {
    nifti_1_header fields{};
    bool compressed = false, bigEndian = false;
};

// The library's file functions are not used: they guess at other names, and print their errors.
Header readHeader(const std::filesystem::path& path) {
    const InputFile readable(path);
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
    Header header;
    const bool whole = file && gzread(file.get(), &header.fields, headerBytes) == headerBytes;
    const auto isMarked = [&](const char* magic) { return std::memcmp(header.fields.magic, magic, 4) == 0; };
    if (!whole || !(isMarked("n+1") || hasExtension(path, ".hdr")))
        throw InputError("{} is not a NIfTI-1 file, or is cut off", readable.name());
    // Analyze, which NIfTI extends, has other fields in these places.
    if (!isMarked("n+1") && !isMarked("ni1")) {
        header.fields.qform_code = header.fields.sform_code = 0;
        header.fields.xyzt_units = 0;
    }
    header.compressed = gzdirect(file.get()) == 0;
    header.bigEndian = header.fields.sizeof_hdr != headerBytes;
    if (header.bigEndian) swap_nifti_header(&header.fields, 1);
    const nifti_1_header& fields = header.fields;
    if (fields.sizeof_hdr != headerBytes || fields.dim[0] < 1 || fields.dim[0] > 7 ||
        !(std::abs(fields.vox_offset) < 1e9))
        throw InputError("{} has a faulty NIfTI header", readable.name());
    return header;
}

SampleType sampleTypeOf(const Header& header, const std::filesystem::path& path) {
    using enum SampleType::Kind;
    static const std::map<int, SampleType> types{{DT_UINT8, {unsignedInteger, 1}},  {DT_UINT16, {unsignedInteger, 2}},
                                                 {DT_UINT32, {unsignedInteger, 4}}, {DT_UINT64, {unsignedInteger, 8}},
                                                 {DT_INT8, {signedInteger, 1}},     {DT_INT16, {signedInteger, 2}},
                                                 {DT_INT32, {signedInteger, 4}},    {DT_INT64, {signedInteger, 8}},
                                                 {DT_FLOAT32, {floatingPoint, 4}},  {DT_FLOAT64, {floatingPoint, 8}}};
    const nifti_1_header& fields = header.fields;
    if (!types.contains(fields.datatype))
        throw InputError("{} holds {}, not one number a pixel", path.native(), nifti_datatype_string(fields.datatype));
    SampleType type = types.at(fields.datatype);
    type.bigEndian = header.bigEndian;
    if (std::isnormal(fields.scl_slope)) {
        type.slope = fields.scl_slope;
        type.intercept = std::isfinite(fields.scl_inter) ? fields.scl_inter : 0;
    }
    return type;
}

void readPlacement(const nifti_1_header& fields, ImageStack& stack) {
    const int units = XYZT_TO_SPACE(fields.xyzt_units);
    const double scale = units == NIFTI_UNITS_METER ? 1e3 : units == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    const float* sides = fields.pixdim;
    const float depth = stack.twoDimensional ? sides[1] : sides[3];
    if (fields.sform_code <= 0 && fields.qform_code <= 0) {
        stack.spacing = Vec3{sides[1], sides[2], depth} * scale;
        return;
    }
    const mat44 turned =
        nifti_quatern_to_mat44(fields.quatern_b, fields.quatern_c, fields.quatern_d, fields.qoffset_x, fields.qoffset_y,
                               fields.qoffset_z, sides[1], sides[2], depth, sides[0]);
    const auto column = [&](int index) {
        const Vec3 values = fields.sform_code > 0
                                ? Vec3{fields.srow_x[index], fields.srow_y[index], fields.srow_z[index]}
                                : Vec3{turned.m[0][index], turned.m[1][index], turned.m[2][index]};
        return scaled(values, mirror) * scale;
    };
    stack.setSteps({column(0), column(1), column(2)});
    stack.origin = column(3);
}

}  // namespace

ImageStack openNifti(const std::filesystem::path& path, Progress& progress) {
    const Header header = readHeader(path);
    const nifti_1_header& fields = header.fields;
    const Shape shape = checkedShape(path, std::vector<Index>(fields.dim + 1, fields.dim + 1 + fields.dim[0]));
    RawData data{path, std::nullopt, std::max<Index>(fields.vox_offset, headerBytes + extensionFlagBytes)};
    if (header.compressed) data.deflatedAt = 0;
    if (hasExtension(path, ".hdr"))
        data = {.path = std::filesystem::path(path).replace_extension(path.extension() == ".HDR" ? ".IMG" : ".img"),
                .offset = static_cast<Index>(fields.vox_offset)};

    ImageStack stack{.format = "NIfTI", .type = sampleTypeOf(header, path), .files = {data.path}};
    stack.values = openRawData(data, stack.type, shape, progress);
    stack.twoDimensional = fields.dim[0] == 2;
    readPlacement(fields, stack);
    if (const int code = XYZT_TO_SPACE(fields.xyzt_units); code > NIFTI_UNITS_MICRON)
        stack.dropPlacement(fmt::format("code {}", code), progress);
    return stack;
}

std::string niftiHeader(const VolumeHeader& header) {
    const Grid& grid = header.grid;
    const int type = header.type.bytes == 1 ? DT_UINT8 : header.type.bytes == 2 ? DT_UINT16 : DT_FLOAT32;
    const Vector3<int> size = Vector3<Index>{grid.size.columns, grid.size.rows, header.planesOfOneTime()}.as<int>();
    const int times = static_cast<int>(header.times);
    const int sizes[8] = {times > 0 ? 4 : 3, size.x, size.y, size.z, std::max(times, 1), 1, 1, 1};
    const std::unique_ptr<nifti_1_header, void (*)(void*)> made(nifti_make_new_header(sizes, type), std::free);
    if (!made) throw std::bad_alloc();
    nifti_1_header& fields = *made;
    std::copy_n(sizes, 8, fields.dim);
    // A flag says that an extension follows, whose length and kind come before its text.
    constexpr int textStart = headerBytes + extensionFlagBytes + 2 * sizeof(int), alignment = 16;
    const int extension[3] = {1, static_cast<int>(roundUp(2 * sizeof(int) + header.record.size() + 1, alignment)),
                              NIFTI_ECODE_COMMENT};
    std::string bytes(headerBytes + extensionFlagBytes + extension[1], '\0');
    std::memcpy(&bytes[headerBytes], extension, sizeof extension);
    bytes.replace(textStart, header.record.size(), header.record);
    fields.vox_offset = bytes.size();
    if (!header.unit.empty()) ("values in " + header.unit).copy(fields.descrip, sizeof fields.descrip - 1);
    fields.xyzt_units = NIFTI_UNITS_MM;
    fields.scl_slope = header.type.slope;
    fields.scl_inter = header.type.intercept;
    fields.qform_code = fields.sform_code = NIFTI_XFORM_SCANNER_ANAT;

    mat44 matrix{};
    for (int index = 0; index < 4; ++index) {
        const Vec3 column = scaled(index < 3 ? grid.axes[index] * grid.voxel[index] : grid.origin, mirror);
        matrix.m[0][index] = fields.srow_x[index] = column.x;
        matrix.m[1][index] = fields.srow_y[index] = column.y;
        matrix.m[2][index] = fields.srow_z[index] = column.z;
    }
    nifti_mat44_to_quatern(matrix, &fields.quatern_b, &fields.quatern_c, &fields.quatern_d, &fields.qoffset_x,
                           &fields.qoffset_y, &fields.qoffset_z, &fields.pixdim[1], &fields.pixdim[2],
                           &fields.pixdim[3], &fields.pixdim[0]);
    std::memcpy(bytes.data(), &fields, headerBytes);
    return bytes;
}

}  // namespace tomodesk
