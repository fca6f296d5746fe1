#include "engine/run/checkpoints/checkpoint_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/io/atomic_file.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/text_file.hpp"
#include "engine/job/input/input_files.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int formatVersion = 2;
constexpr std::string_view recordPrefix = "saved-", arrayPrefix = "iteration-";

Saved readRecord(const fs::path& file) {
    try {
        const Json json = Json::parse(readTextFile(file));
        if (json.at("version") != 1 && json.at("version") != formatVersion)
            throw InputError("{} is of version {}, and this release reads up to version {}", file.string(),
                             json.at("version").dump(), formatVersion);
        return {json.at("inputs"),
                {json.at("planes").at(0), json.at("planes").at(1)},
                json.at("residuals"),
                json.at("numbers"),
                json.value("clipped", std::vector<Index>())};
    } catch (const Json::exception& error) {
        throw InputError("{} is damaged ({}); {} without {} starts afresh", file.string(), error.what(),
                         keys::overwrite, keys::resume);
    }
}

std::vector<fs::path> filesStarting(const fs::path& folder, std::string_view prefix) {
    std::error_code absent;
    std::vector<fs::path> files;
    for (const fs::path& file : entriesOf(folder, absent))
        if (file.filename().native().starts_with(prefix)) files.push_back(file);
    return files;
}

}  // namespace

fs::path CheckpointFolder::of(const fs::path& output) {
    return resolvedOutput(output) += checkpointSuffix;
}

CheckpointFolder::CheckpointFolder(const fs::path& output, bool owner) : path_(of(output)) {
    if (!owner) return;
    std::error_code failed;
    fs::create_directory(path_, failed);
    if (failed) throw InputError("can't make the folder {}: {}", path_.string(), failed.message());
    lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // Any other failure means that the file system has no locks.
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(lock_);
        throw InputError("another run is writing {}", output.string());
    }
}

CheckpointFolder::~CheckpointFolder() {
    if (!hasRecords()) {
        clear();
        std::error_code notEmpty;
        fs::remove(path_, notEmpty);
    }
    if (lock_ >= 0) close(lock_);
}

bool CheckpointFolder::hasRecords() const {
    return !filesStarting(path_, recordPrefix).empty();
}

std::vector<Saved> CheckpointFolder::recordsOf(const fs::path& output) {
    std::vector<Saved> all;
    for (const fs::path& file : filesStarting(of(output), recordPrefix)) all.push_back(readRecord(file));
    std::ranges::sort(all, {}, [](const Saved& record) { return record.planes.begin; });
    return all;
}

void CheckpointFolder::write(const Saved& record) const {
    const Json json{{"format", "tomodesk-checkpoint"}, {"version", formatVersion},
                    {"inputs", record.inputs},         {"planes", {record.planes.begin, record.planes.end}},
                    {"residuals", record.residuals},   {"numbers", record.numbers},
                    {"clipped", record.clipped}};
    writeFile(path_ / fmt::format("{}{}.json", recordPrefix, record.planes.begin), json.dump(1) + "\n", true);
}

fs::path CheckpointFolder::arrayFile(Index iterations, const std::string& name) const {
    return path_ / fmt::format("{}{}-{}.f32", arrayPrefix, iterations, name);
}

void CheckpointFolder::removeArraysBut(Index iterations) const {
    for (const fs::path& file : filesStarting(path_, arrayPrefix))
        if (!file.filename().native().starts_with(fmt::format("{}{}-", arrayPrefix, iterations)))
            removeUnfinished(file);
}

void CheckpointFolder::removeDraft() const {
    for (const fs::path& file : filesStarting(path_, draftPrefix)) removeUnfinished(file);
}

void CheckpointFolder::clear() const {
    // The records go first, so that none is ever without its data.
    for (const std::string_view prefix : {recordPrefix, arrayPrefix, draftPrefix, std::string_view(".tomodesk-")})
        for (const fs::path& file : filesStarting(path_, prefix)) removeUnfinished(file);
}

}  // namespace tomodesk
