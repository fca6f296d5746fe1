// Volume Graphics' text header, beside a file of bare voxels.
#include <algorithm>

#include "engine/io/bytes/output_place.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/formats/scanners/settings_file.hpp"
#include "engine/io/formats/volume_record.hpp"
#include "engine/io/plain_text.hpp"
#include "engine/io/words.hpp"
#include "engine/io/writers/reduction.hpp"

namespace tomodesk {
namespace {

using VgiKey = SettingsFile::Key;

/// With decimal points or commas.
Vec3 threePositive(const SettingsFile& file, VgiKey key) {
    std::string text = file.text(key);
    if (text.empty()) throw InputError("{} gives no {} under [{}]", file.path().native(), key.name, key.section);
    std::ranges::replace(text, ',', '.');
    const std::vector<std::string_view> words = splitWords(text, " \t");
    Vec3 numbers;
    for (int axis = 0; axis < 3; ++axis) {
        numbers[axis] = words.size() == 3 ? parseNumber(words[axis]).value_or(0) : 0;
        if (!(numbers[axis] > 0 && numbers[axis] < 1e12)) throw file.refusal(key, "expected three numbers above 0");
    }
    return numbers;
}

SampleType sampleTypeOf(const SettingsFile& file) {
    constexpr VgiKey kindKey{"file1", "Datatype"}, bitsKey{"file1", "BitsPerElement"};
    const Index bits = file.count(bitsKey);
    const std::string kind = lowerCase(file.text(kindKey));
    if (kind != "float" && kind != "unsigned integer" && kind != "signed integer" && kind != "integer")
        throw InputError("{} has the Datatype {}; floats and integers are read", file.path().native(), excerpt(kind));
    const SampleType type{SampleType::kindOf(kind == "float", !kind.starts_with("unsigned")), bits / 8};
    if (bits % 8 != 0 || !type.supported()) throw file.refusal(bitsKey, "that is no size for the Datatype");
    return type;
}

/// A path on the scanner's computer stands for the file of that name beside the header.
fs::path voxelFileOf(const SettingsFile& file) {
    const std::string name = file.text({"file1", "Name"});
    const fs::path folder = file.path().parent_path();
    for (const std::string& tried : {name, name.substr(name.find_last_of("/\\") + 1)})
        if (std::error_code absent; is_regular_file(folder / tried, absent)) return folder / tried;
    throw InputError("{} keeps its voxels in {}, which is missing", file.path().native(), excerpt(name));
}

}  // namespace

ImageStack openVgi(const fs::path& path, Progress& progress) {
    const SettingsFile file(path);
    constexpr VgiKey sizeKey{"file1", "Size"}, formatKey{"file1", "FileFormat"}, skipKey{"file1", "SkipHeader"},
        resolutionKey{"geometry", "resolution"};
    const Vec3 size = threePositive(file, sizeKey);
    const Vector3<Index> sides = size.as<Index>();
    if (sides.as<double>() != size) throw file.refusal(sizeKey, "expected whole numbers");
    if (const std::string format = lowerCase(file.text(formatKey)); !format.empty() && format != "raw")
        throw file.refusal(formatKey, "only raw voxels are read");
    if (!file.text({"file2", "Name"}).empty())
        throw InputError("{} lists several files; open their folder, if they are images", path.native());
    const double skipped = file.optionalNumber(skipKey).value_or(0);
    if (skipped < 0) throw file.refusal(skipKey, "it can't be below 0");

    const RawData data{.path = voxelFileOf(file), .offset = static_cast<Index>(skipped)};
    ImageStack stack{.format = "VGI", .type = sampleTypeOf(file), .files = {data.path}};
    stack.values = openRawData(data, stack.type, checkedShape(path, std::array{sides.x, sides.y, sides.z}), progress);
    if (const std::string record = file.text({"tomodesk", "record"}); !record.empty())
        return withRecord(stack, record, path);
    if (file.text(resolutionKey).empty()) return stack;
    const std::string stated = file.text({"geometry", "unit"}), unit = stated.empty() ? "mm" : stated;
    stack.spacing = threePositive(file, resolutionKey) * millimetresPer(unit).value_or(1);
    if (!millimetresPer(unit)) stack.dropPlacement(unit, progress);
    return stack;
}

fs::path vgiBeside(const fs::path& voxels) {
    if (!hasExtension(voxels, ".raw") && !hasExtension(voxels, ".vol")) return {};
    for (const char* extension : {".vgi", ".VGI"})
        if (std::error_code absent; is_regular_file(fs::path(voxels).replace_extension(extension), absent))
            return fs::path(voxels).replace_extension(extension);
    return {};
}

OutputFiles vgiFiles(const fs::path& output) {
    const bool namesHeader = hasExtension(output, ".vgi");
    const fs::path other = fs::path(output).replace_extension(namesHeader ? ".raw" : ".vgi");
    const std::string name = output.filename();
    if (oneLine(name) != name || name.starts_with(' ') || name.starts_with('"'))
        throw InputError("can't write {}: a .vgi can't hold that name; use plain letters", output.native());
    return namesHeader ? OutputFiles{other, output} : OutputFiles{output, other};
}

void writeVgi(const fs::path& file, const FilledDraft& volume, Progress& progress) {
    const VolumeHeader& header = volume.header;
    const Shape size = header.grid.size;
    const Vec3 voxel = header.grid.voxel;
    const Index bits = 8 * header.type.bytes;
    const ValueWindow range = header.window ? ValueWindow{0, (1 << bits) - 1.0} : findWindow(volume.values, progress);
    const std::string text = fmt::format(
        "{{volume1}}\n[representation]\nsize = {size}\ndatatype = {type}\ndatarange = {range}\nbitsperelement = "
        "{bits}\n"
        "[file1]\nRegionOfInterestStart = 0 0 0\nRegionOfInterestEnd = {last}\nFileFormat = raw\nSkipHeader = 0\n"
        "Size = {size}\nName = {file}\nDatatype = {type}\ndatarange = {range}\nBitsPerElement = {bits}\n"
        "{{volumeprimitive1}}\n[geometry]\nstatus = visible\nresolution = {voxel}\nunit = mm\n"
        "[volume]\nvolume = volume1\n[description]\ntext = {name}\n[tomodesk]\nrecord = {record}\n",
        fmt::arg("size", fmt::format("{} {} {}", size.columns, size.rows, size.planes)),
        fmt::arg("last", fmt::format("{} {} {}", size.columns - 1, size.rows - 1, size.planes - 1)),
        fmt::arg("voxel", fmt::format("{} {} {}", voxel.x, voxel.y, voxel.z)),
        fmt::arg("range", fmt::format("{:.9g} {:.9g}", range.low, range.high)),
        fmt::arg("type", header.window ? "unsigned integer" : "float"), fmt::arg("bits", bits),
        fmt::arg("file", vgiFiles(volume.output).voxels.filename().native()),
        fmt::arg("name", volume.output.stem().native()), fmt::arg("record", header.record));
    reserveFile(file, text, std::ssize(text), volume.output);
}

}  // namespace tomodesk
