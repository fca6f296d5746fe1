#pragma once

#include "engine/io/file_filters.hpp"
#include "engine/io/formats/images/image_stack.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/io/writers/output_format.hpp"

namespace tomodesk {

class SettingsFile;
struct ScannerSettings;

using OpenImages = ImageStack(const std::filesystem::path&, Progress&);
using OpenScan = StoredScan(const std::filesystem::path&, Progress&, const ScanReading&);
using OpenReferences = ImageStack(const std::filesystem::path&, OptionId option, Progress&, const ScanReading&);
using ReadSettings = ScannerSettings(const SettingsFile&);
using Recognize = bool(const std::filesystem::path&);

/// A row of the table in format_table.cpp.
struct FileFormat {
    /// What a file is to the folder that holds it. A series of `usualFrame` files hides those of other frame formats,
    /// and a `scan` comes before a `container`, which may only hold its frames. A `volume` is never a scan.
    enum class Role { usualFrame, frame, stack, container, scan, headerless, volume };

    std::string_view name;
    std::vector<std::string> extensions;
    Role role;
    struct Reader {
        /// For frames, volumes, flats and darks.
        OpenImages* images = nullptr;
        /// The same, for a format that is a folder. `cacheBytes` is as in ScanReading.
        ImageStack (*store)(const std::filesystem::path&, Progress&, std::optional<Index> cacheBytes) = nullptr;
        /// For a scanner's INI file beside numbered frames.
        ReadSettings* settings = nullptr;
        /// For any other file that holds more than images.
        OpenScan* scan = nullptr;
        /// For what `option`, keys::flat or keys::dark, names, if `images` won't do.
        OpenReferences* references = nullptr;
        /// Passes over other files of the same extension when a folder is searched.
        Recognize* confirms = nullptr;
        /// Finds files whose extension is unknown.
        Recognize* recognizes = nullptr;
    } reader;
    OutputFormat writer{};
};

/// By the extension alone; null if that is unknown.
const FileFormat* formatNamed(const std::filesystem::path& name);
/// A folder by its content, and a file by its extension, or else by its content.
const FileFormat* formatOf(const std::filesystem::path& path);

bool hasRole(const std::filesystem::path& name, FileFormat::Role role);
/// Whether the file has that role, and its format does not deny it.
bool isConfirmed(const std::filesystem::path& path, FileFormat::Role role);
/// Whether a file of this name counts among a folder's images.
bool isImageName(const std::string& name);
bool isHdf5Name(const std::string& name);

}  // namespace tomodesk
