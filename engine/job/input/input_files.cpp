#include "engine/job/input/input_files.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "engine/io/stored_scan.hpp"
#include "engine/io/volume.hpp"
#include "engine/io/writers/output_format.hpp"
#include "engine/job/input/scan_source.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// The files behind an image that an option names, which may be a folder, or a header with its data elsewhere.
std::vector<fs::path> filesBehind(const Option& option, const fs::path& path) {
    Progress unheard;
    try {
        if (option.content == Content::volume) return openVolume(path, unheard).files;
        if (option == keys::projectionMask) return openScan(path, unheard).files;
    } catch (const InputError&) {
        return {};  // the job is refused for it, with the option's name
    }
    return {};
}

fs::path withLinksFollowed(const fs::path& path) {
    std::error_code failed;
    const fs::path real = fs::weakly_canonical(fs::absolute(path), failed);
    return normalPath(failed ? path : real);
}

}  // namespace

std::vector<fs::path> namedInputs(const Job& job) {
    std::vector<fs::path> files;
    const auto addFilesOf = [&](const Job::Values& values) {
        for (const auto& [name, value] : values) {
            const auto* path = std::get_if<fs::path>(&value);
            if (path == nullptr) continue;
            files.push_back(*path);
            std::ranges::copy(filesBehind(name, *path), std::back_inserter(files));
        }
    };
    for (const ScanInput& input : job.inputs) {
        if (!input.file.empty()) files.push_back(input.file);
        addFilesOf(input.values);
    }
    addFilesOf(job.values());
    return files;
}

std::vector<fs::path> inputFiles(ScanOpener& opener, const Job& job, Command command) {
    std::vector<fs::path> files = opener.files(job, command);
    std::ranges::copy(namedInputs(job), std::back_inserter(files));
    // The scan's own file may name some, such as its geometry.
    for (const auto& [name, setting] : opener.open(job, command).resolved.settings)
        if (const auto* path = std::get_if<fs::path>(&setting.value)) files.push_back(*path);
    std::set<std::string> seen;
    std::erase_if(files, [&](const fs::path& file) { return !seen.insert(file.native()).second; });
    return files;
}

void ProtectedFiles::add(std::span<const fs::path> inputs) {
    linked_.reset();
    for (const fs::path& given : inputs) {
        if (given.empty()) continue;
        const fs::path input = fs::absolute(given);
        inputs_.push_back(input);
        addPlace(input, input);
        addFoldersAbove(input, input);
        if (std::error_code absent; fs::is_symlink(input, absent)) addFoldersAbove(withLinksFollowed(input), input);
    }
}

const ProtectedFiles& ProtectedFiles::linked() const {
    if (!linked_) linked_ = std::make_shared<ProtectedFiles>(linkedFiles(inputs_));
    return *linked_;
}

void ProtectedFiles::addPlace(const fs::path& place, const fs::path& input) {
    if (struct stat found{}; stat(place.c_str(), &found) == 0)
        present_.try_emplace({found.st_dev, found.st_ino}, input);
    else
        absent_.try_emplace(withLinksFollowed(place), input);
}

void ProtectedFiles::addFoldersAbove(const fs::path& place, const fs::path& input) {
    const fs::path folder = place.parent_path();
    if (!place.has_relative_path() || !foldersSeen_.insert(folder.native()).second) return;
    addPlace(folder, input);
    addFoldersAbove(folder, input);
    // A link on the way lies in other folders than its target does, and the input needs both.
    if (const fs::path real = withLinksFollowed(folder); real != folder) addFoldersAbove(real, input);
}

const fs::path* ProtectedFiles::lostWith(const fs::path& place) const {
    const fs::path real = withLinksFollowed(place);
    if (struct stat found{}; stat(real.c_str(), &found) == 0) {
        const auto input = present_.find({found.st_dev, found.st_ino});
        return input == present_.end() ? nullptr : &input->second;
    }
    const auto input = absent_.find(real);
    return input == absent_.end() ? nullptr : &input->second;
}

void ProtectedFiles::checkSpared(const fs::path& output) const {
    const auto lost = [&](const fs::path& place) {
        std::error_code absent;
        const fs::path* input = lostWith(place);
        return input == nullptr && exists(withLinksFollowed(place), absent) ? linked().lostWith(place) : input;
    };
    if (const fs::path* input = lost(output))
        throw InputError("{} would replace {}, which is an input; choose another name", output.string(),
                         input->string());
    if (const fs::path companion = companionOf(output); !companion.empty() && lost(companion) != nullptr)
        throw InputError("{} comes with {}, which would replace an input; choose another name", output.string(),
                         companion.string());
    const fs::path checkpoint = withLinksFollowed(output) += checkpointSuffix;
    if (const fs::path* input = lost(checkpoint))
        throw InputError("{} would be written in {}, which is or holds the input {}; choose another name",
                         output.string(), checkpoint.string(), input->string());
}

}  // namespace tomodesk
