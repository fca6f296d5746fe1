// Every format that is read or written. Messages, file dialogs and the search of a folder all follow this table.
#include "engine/io/formats/format_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/io/bytes/output_place.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/words.hpp"

// Declares a function that a format's own file defines, so that it needs no header.
#define EXTERN(Type, function) \
    [] {                       \
        extern Type function;  \
        return function;       \
    }()  // NOLINT(bugprone-macro-parentheses)

namespace tomodesk {

using enum FileFormat::Role;

static const std::vector<FileFormat>& formats() {
    constexpr Index anySide = Index{1} << 24, mostTiffDirectories = Index{1} << 20;
    constexpr FileFormat::Reader hdf5{.images = openHdf5Volume,
                                      .scan = EXTERN(OpenScan, openHdf5Scan),
                                      .references = EXTERN(OpenReferences, openHdf5References),
                                      .confirms = EXTERN(Recognize, mayHoldHdf5Scan)},
        itk{EXTERN(OpenImages, openWithItk)};
    constexpr OutputFormat vgi{oneFile, layOutAfter<noHeader>, anySide, false, nullptr, nullptr, {writeVgi, vgiFiles}};
    // clang-format off
    static const std::vector<FileFormat> table{
        {"MetaImage", {".mha"}, stack, {openMetaImage}, {oneFile, layOutAfter<metaImageHeader>, anySide, true}},
        {"MetaImage", {".mhd"}, stack, {openMetaImage}},
        {"TIFF", {".tif", ".tiff"}, usualFrame, {openTiff},
         {oneFile, layOutAfter<tiffHeader>, mostTiffDirectories, false, nullptr, timesInOneFile}},
        {"TIFF", {".btf"}, stack, {openTiff}},
        {"NRRD", {".nrrd"}, stack, {openNrrd},
         {oneFile, layOutAfter<nrrdHeader>, anySide, true, nullptr, timesInOneFile}},
        {"NRRD", {".nhdr"}, stack, {openNrrd}},
        {"NIfTI", {".nii"}, stack, {openNifti},
         {oneFile, layOutAfter<niftiHeader>, 32767, true, nullptr, timesInOneFile}},
        {"NIfTI", {".nii.gz"}, stack, {openNifti},
         {oneFile, layOutAfter<niftiHeader>, 32767, true, nullptr, timesInOneFile, {writeGzipped, derivedAlone, 1.001}}},
        {"HDF5", {".h5", ".hdf5"}, container, hdf5, {oneFile, layOutHdf5, anySide, true, nullptr, timesInOneFile}},
        {"HDF5", {".hdf"}, container, hdf5},
        {"OME-Zarr", {".zarr"}, stack, {.store = openZarr, .recognizes = isZarr},
         {zarrLevels, layOutZarr, anySide, false, isPartOfZarr, timesInZarr}},
        {"PNG", {".png"}, usualFrame, {EXTERN(OpenImages, openPng)}},
        {"JPEG", {".jpg", ".jpeg"}, frame, {EXTERN(OpenImages, openJpeg)}},
        {"BMP", {".bmp"}, frame, {EXTERN(OpenImages, openBmp)}},
        {"DICOM", {".dcm"}, frame, {.images = openDicom, .recognizes = hasDicomMark},
         {dicomFiles, layOutDicom, 32767, true, isDicomSlice, nullptr, {}, OutputType::uint16}},
        {"DICOM", {".dicom", ".ima"}, frame, {openDicom}},
        {"MRC", {".mrc"}, frame, {openMrc}},
        {"MRC", {".mrcs", ".st", ".ali", ".rec"}, stack, {openMrc}},
        {"Analyze", {".hdr"}, stack, {openNifti}},
        {"JPEG 2000", {".jp2", ".j2k"}, frame, itk},
        {"VTK", {".vtk"}, stack, itk},
        {"GIPL", {".gipl", ".gipl.gz"}, stack, itk},
        {"MGH", {".mgh", ".mgz"}, stack, itk},
        {"Raw", {".raw", ".bin", ".dat", ".img"}, headerless, {}},
        {"Raw with VGI", {".vgi"}, volume, {EXTERN(OpenImages, openVgi)}, vgi},
        {"Raw with VGI", {".raw"}, volume, {}, vgi},
        {"New folder of TIFF slices", {}, stack, {}, {sliceFiles, layOutSlices, anySide, false, isSlice}},
        {"NeXus", {".nx", ".nxs"}, scan, {.scan = hdf5.scan, .references = hdf5.references}},
        {"Nikon", {".xtekct"}, scan, {.settings = EXTERN(ReadSettings, readNikonSettings)}},
        {"Nikon", {".xtekhelixct"}, scan, {.settings = EXTERN(ReadSettings, readNikonHelixSettings)}},
        {"Waygate", {".pca"}, scan, {.settings = EXTERN(ReadSettings, readWaygateSettings)}},
        {"SkyScan", {".log"}, scan, {.settings = EXTERN(ReadSettings, readSkyScanSettings),
                                     .confirms = EXTERN(Recognize, isSkyScanLog)}},
        {"Zeiss", {".txrm"}, scan, {.scan = EXTERN(OpenScan, openZeissScan),
                                    .references = EXTERN(OpenReferences, openZeissImages),
                                    .confirms = EXTERN(Recognize, isZeissScanName)}},
        {"Zeiss", {".xrm"}, stack, {.references = EXTERN(OpenReferences, openZeissImages)}},
        {"RTK", {".xml"}, scan, {.scan = EXTERN(OpenScan, openRtkScan), .confirms = EXTERN(Recognize, isRtkGeometry)}},
    };
    // clang-format on
    return table;
}

static bool serves(const FileFormat& format, FileUse use) {
    if (use == FileUse::writeVolume) return format.writer.layOut != nullptr;
    if (use == FileUse::readScan && format.role == volume) return false;
    if (format.reader.images != nullptr || format.reader.store != nullptr) return true;
    return use == FileUse::readScan && (format.role == scan || format.role == headerless);
}

static bool endsAs(const FileFormat& format, const std::string& lower) {
    return std::ranges::any_of(format.extensions, [&](const std::string& each) { return lower.ends_with(each); });
}

const FileFormat* formatNamed(const fs::path& name) {
    const std::string lower = lowerCase(name.filename().native());
    for (const FileFormat& format : formats())
        if (endsAs(format, lower)) return &format;
    return nullptr;
}

const FileFormat* formatOf(const fs::path& path) {
    std::error_code absent;
    const bool isFolder = is_directory(path, absent);
    if (const FileFormat* named = formatNamed(path); named != nullptr && !isFolder) return named;
    const auto found = std::ranges::find_if(formats(), [&](const FileFormat& format) {
        const FileFormat::Reader& reader = format.reader;
        return reader.recognizes != nullptr && (reader.store != nullptr) == isFolder && reader.recognizes(path);
    });
    return found != formats().end() ? &*found : nullptr;
}

bool hasRole(const fs::path& name, FileFormat::Role role) {
    const FileFormat* format = formatNamed(name);
    return format != nullptr && format->role == role;
}

bool isConfirmed(const fs::path& path, FileFormat::Role role) {
    if (!hasRole(path, role)) return false;
    Recognize* confirms = formatNamed(path)->reader.confirms;
    return confirms == nullptr || confirms(path);
}

bool isImageName(const std::string& name) {
    return hasRole(name, usualFrame) || hasRole(name, frame);
}

bool isHdf5Name(const std::string& name) {
    const FileFormat* format = formatNamed(name);
    return format != nullptr && format->reader.scan == EXTERN(OpenScan, openHdf5Scan);
}

std::vector<std::string> extensionsFor(FileUse use) {
    std::vector<std::string> all;
    for (const FileFormat& format : formats())
        if (serves(format, use)) all.insert(all.end(), format.extensions.begin(), format.extensions.end());
    return all;
}

std::vector<std::string> fileFilters(FileUse use) {
    std::vector<std::string> filters;
    const auto add = [&](std::string_view name, const std::vector<std::string>& extensions) {
        const std::string start = fmt::format("{} (", name),
                          patterns = fmt::format("*{})", fmt::join(extensions, " *"));
        if (!filters.empty() && filters.back().starts_with(start))
            filters.back().replace(filters.back().size() - 1, 1, ' ' + patterns);
        else
            filters.push_back(start + patterns);
    };
    if (use != FileUse::writeVolume) add("All known formats", extensionsFor(use));
    for (const FileFormat& format : formats())
        if (serves(format, use)) add(format.name, format.extensions);
    if (use != FileUse::writeVolume) add("All files", {});
    return filters;
}

static const OutputFormat* writerNamed(const fs::path& path) {
    for (const FileFormat& format : formats()) {
        // A shell completes the name of a folder with a slash.
        const fs::path name = format.writer.belongs != nullptr && !path.has_filename() ? path.parent_path() : path;
        const bool named = format.extensions.empty() ? !path.has_extension() : endsAs(format, lowerCase(name.native()));
        if (named && serves(format, FileUse::writeVolume)) return &format.writer;
    }
    return nullptr;
}

fs::path companionOf(const fs::path& output) {
    const OutputFormat* format = writerNamed(output);
    if (format == nullptr || format->derived.files == nullptr) return {};
    const OutputFiles files = format->derived.files(output);
    return files.voxels == output ? files.derived : files.voxels;
}

const OutputFormat& outputFormatOf(const fs::path& path) {
    if (const OutputFormat* format = writerNamed(path)) return *format;
    throw InputError("can't write {}: the name must end in {}, or in a slash for a folder of TIFF slices",
                     path.native(), fmt::join(extensionsFor(FileUse::writeVolume), ", "));
}

}  // namespace tomodesk
