// A series of the CT Image Storage class. GDCM makes each slice's header, and the pixels follow in place.
#include <fmt/chrono.h>
#include <gdcmWriter.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "engine/io/bytes/output_place.hpp"
#include "engine/io/plain_text.hpp"
#include "engine/io/writers/output_format.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using gdcm::VR;

/// Under the root for UUIDs, which needs no registration. All have one length.
std::string newUid() {
    thread_local std::random_device random;
    const auto word = [] { return std::uint64_t{random()} << 32 | random(); };
    // Version 4 and variant 2; the first bit gives 39 digits.
    const std::uint64_t high = (word() & ~0xF000ULL) | 0x4000 | 1ULL << 63, low = word() >> 2 | 1ULL << 63;
    return fmt::format("2.25.{}", static_cast<__uint128_t>(high) << 64 | low);
}

/// Each fills the 16 letters that it may have, so that all slices' headers have one length.
std::string decimals(std::initializer_list<double> numbers) {
    std::string text;
    for (const double number : numbers) text += fmt::format("{}{:<16.9g}", text.empty() ? "" : "\\", number + 0.0);
    return text;
}

/// DICOM's separators would split a name into several values or parts.
std::string nameText(const fs::path& output, std::string_view separators) {
    constexpr std::size_t mostBytes = 64;
    std::string name = oneLine((output.has_filename() ? output : output.parent_path()).stem().native(), mostBytes);
    std::ranges::replace_if(name, [&](char letter) { return separators.find(letter) != separators.npos; }, '_');
    return name;
}

class Series {
public:
    Series(const VolumeHeader& header, const fs::path& output)
        : header_(header), patient_(nameText(output, "\\^=")), name_(nameText(output, "\\")) {
        const std::time_t now = std::time(nullptr);
        localtime_r(&now, &made_);
    }

    /// All that comes before the pixels.
    std::string sliceHeader(Index plane) const {
        gdcm::Writer writer;
        describe(writer.GetFile().GetDataSet(), plane);
        writer.GetFile().GetHeader().SetDataSetTransferSyntax(gdcm::TransferSyntax::ExplicitVRLittleEndian);
        std::ostringstream stream;
        writer.SetStream(stream);
        require(writer.Write(), "GDCM writes a header into memory");
        const auto bytes = static_cast<std::uint32_t>(header_.grid.size.planeSize() * header_.type.bytes);
        constexpr std::string_view pixelData("\xE0\x7F\x10\0OW\0\0", 8);
        return stream.str().append(pixelData).append(reinterpret_cast<const char*>(&bytes), sizeof bytes);
    }

private:
    void describe(gdcm::DataSet& all, Index plane) const {
        const auto put = [&](std::uint16_t group, std::uint16_t element, VR::VRType kind, std::string value) {
            if (value.size() % 2 != 0) value += kind == VR::UI ? '\0' : ' ';
            gdcm::DataElement made(gdcm::Tag(group, element), 0, kind);
            made.SetByteValue(value.data(), static_cast<std::uint32_t>(value.size()));
            all.Insert(made);
        };
        const auto putPixelCount = [&](std::uint16_t element, Index count) {
            put(0x28, element, VR::US, {static_cast<char>(count & 255), static_cast<char>(count >> 8)});
        };
        const Grid& grid = header_.grid;
        const Vec3 corner = grid.position({0, 0, static_cast<double>(plane)}), across = grid.axes[0],
                   down = grid.axes[1];
        const ValueWindow window = header_.window.value();
        const std::string date = fmt::format("{:%Y%m%d}", made_), time = fmt::format("{:%H%M%S}", made_);
        // Those that are empty must be there, though we don't know them.
        put(0x08, 0x05, VR::CS, "ISO_IR 192");
        put(0x08, 0x08, VR::CS, "DERIVED\\SECONDARY\\AXIAL");
        put(0x08, 0x16, VR::UI, "1.2.840.10008.5.1.4.1.1.2");
        put(0x08, 0x18, VR::UI, newUid());
        put(0x08, 0x20, VR::DA, date);
        put(0x08, 0x30, VR::TM, time);
        put(0x08, 0x50, VR::SH, "");
        put(0x08, 0x60, VR::CS, "CT");
        put(0x08, 0x70, VR::LO, "");
        put(0x08, 0x90, VR::PN, "");
        put(0x08, 0x103E, VR::LO, name_);
        put(0x09, 0x10, VR::LO, "tomodesk");
        put(0x09, 0x1001, VR::UT, header_.record);
        put(0x10, 0x10, VR::PN, patient_);
        put(0x10, 0x20, VR::LO, name_);
        put(0x10, 0x30, VR::DA, "");
        put(0x10, 0x40, VR::CS, "");
        put(0x18, 0x50, VR::DS, decimals({grid.voxel.z}));
        put(0x18, 0x60, VR::DS, "");
        put(0x18, 0x5100, VR::CS, "");
        put(0x20, 0x0D, VR::UI, study_);
        put(0x20, 0x0E, VR::UI, series_);
        put(0x20, 0x10, VR::SH, "1");
        put(0x20, 0x11, VR::IS, "1");
        put(0x20, 0x12, VR::IS, "");
        put(0x20, 0x13, VR::IS, fmt::format("{:<6}", plane + 1));
        put(0x20, 0x32, VR::DS, decimals({corner.x, corner.y, corner.z}));
        put(0x20, 0x37, VR::DS, decimals({across.x, across.y, across.z, down.x, down.y, down.z}));
        put(0x20, 0x52, VR::UI, frame_);
        put(0x20, 0x1040, VR::LO, "");
        put(0x20, 0x1041, VR::DS, decimals({dot(corner, cross(across, down))}));
        putPixelCount(0x02, 1);
        put(0x28, 0x04, VR::CS, "MONOCHROME2");
        putPixelCount(0x10, grid.size.rows);
        putPixelCount(0x11, grid.size.columns);
        put(0x28, 0x30, VR::DS, decimals({grid.voxel.y, grid.voxel.x}));
        putPixelCount(0x100, 16);
        putPixelCount(0x101, 16);
        putPixelCount(0x102, 15);
        putPixelCount(0x103, 0);
        put(0x28, 0x1050, VR::DS, decimals({(window.low + window.high) / 2}));
        put(0x28, 0x1051, VR::DS, decimals({window.high - window.low}));
        put(0x28, 0x1052, VR::DS, decimals({header_.type.intercept}));
        put(0x28, 0x1053, VR::DS, decimals({header_.type.slope}));
        put(0x28, 0x1054, VR::LO, header_.unit.empty() ? "US" : header_.unit);
        // The usual function takes no window narrower than 1.
        put(0x28, 0x1056, VR::CS, "LINEAR_EXACT");
    }

    const VolumeHeader& header_;
    std::string patient_, name_, study_ = newUid(), series_ = newUid(), frame_ = newUid();
    std::tm made_{};
};

}  // namespace

std::vector<VoxelLayout> dicomFiles(const fs::path& root, Shape size, const SampleType& type) {
    return numberedFiles(root, size, type, dicomSuffix);
}

Index layOutDicom(const fs::path& root, const VolumeHeader& header, const fs::path& shownName) {
    checkWritten(mkdir(root.c_str(), 0777) == 0, shownName);
    const Series series(header, shownName);
    VoxelLayout layout = dicomFiles(root, header.grid.size, header.type)[0];
    layout.offset = std::ssize(series.sliceHeader(0));
    for (Index plane = 0; plane < header.grid.size.planes; ++plane) {
        const std::string start = series.sliceHeader(plane);
        require(std::ssize(start) == layout.offset, "the slices' headers have one length");
        reserveFile(layout.fileOf(plane), start, layout.fileBytes(), shownName);
    }
    return layout.offset;
}

}  // namespace tomodesk
