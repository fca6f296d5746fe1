#include "engine/cli/commands.hpp"

#include "engine/io/atomic_file.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/resolve.hpp"
#include "engine/job/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

bool sameFile(const fs::path& a, const fs::path& b) {
    std::error_code absent;
    return !a.empty() && !b.empty() && (normalPath(a) == normalPath(b) || fs::equivalent(a, b, absent));
}

}  // namespace

fs::path Call::output(std::string_view flag) const {
    if (!has(flag)) return {};
    fs::path file = arguments.flags.find(flag)->second;
    if (sameFile(file, job().scan()))
        throw InputError("--{}: {} is the input; choose another name", flag, file.string());
    // A result may replace the start that it came from.
    for (const auto& [name, value] : job().values())
        if (const auto* read = std::get_if<fs::path>(&value); read && name != "start" && sameFile(file, *read))
            throw InputError("--{}: {} is read as --{}; choose another name", flag, file.string(), name);
    for (const auto& [name, other] : arguments.flags)
        if (name != flag && sameFile(file, other))
            throw InputError("--{} and --{} both name {}", flag, name, file.string());
    return file;
}

fs::path Call::smallOutput(std::string_view flag, std::string_view extension) const {
    fs::path file = output(flag);
    if (file.empty()) return file;
    if (!hasExtension(file, extension))
        throw InputError("--{}: the name {} must end in {}", flag, file.string(), extension);
    checkOutputFile(file, 0, overwrite());
    return file;
}

void Call::accept(const ResolvedJob& resolved) const {
    resolved.check();
    for (const std::string& warning : resolved.warnings) progress.warn(warning);
}

void Call::reportDevice(const std::string& device) const {
    double seconds = 0;
    for (const auto& stage : progress.seconds()) seconds += stage.second;
    report.set("device", device);
    report.say(fmt::format("Ran on {} in {:.2f} s.", device, seconds));
}

void Call::reportFile(const std::string& key, const fs::path& file, const std::string& what) const {
    report.set(key, normalPath(file));
    report.say(fmt::format("Wrote {}: {}.", file.string(), what));
}

void Call::checkVolumeOutput(Shape size, std::string_view sizeOption) const {
    const fs::path file = output("output");
    tomodesk::checkVolumeOutput(file, {1, 1, 1}, overwrite());
    blaming(sizeOption, [&] { tomodesk::checkVolumeOutput(file, size, overwrite()); });
}

void Call::writeVolume(const Array& values, const Grid& grid) const {
    progress.beginStage("write");
    const fs::path file = output("output");
    tomodesk::writeVolume(file, values, grid, overwrite(), progress);
    const Vec3 voxel = grid.voxel;
    const bool cubic = voxel.x == voxel.y && voxel.y == voxel.z;
    reportFile(
        "output", file,
        fmt::format("{} voxels of {} mm", shapeText(grid.size),
                    fmt::format(fmt::runtime(cubic ? "{:.6g}" : "{:.6g}x{:.6g}x{:.6g}"), voxel.x, voxel.y, voxel.z)));
}

Flag volumeOutputFlag(const std::string& name) {
    const std::vector<std::string> extensions = volumeOutputExtensions();
    const std::vector<std::string_view> words(extensions.begin(), extensions.end());
    return {
        "output", name,
        fmt::format("Where to write: a {} file, or, with no extension, a folder of TIFF images.", alternatives(words)),
        true};
}

Flag overwriteFlag() {
    return {"overwrite", "", "Replaces outputs that exist."};
}

}  // namespace tomodesk
