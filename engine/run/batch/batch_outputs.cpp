#include "engine/run/batch/batch_outputs.hpp"

#include <random>
#include <ranges>

#include "engine/io/bytes/output_place.hpp"
#include "engine/io/own_output.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/opener.hpp"
#include "engine/run/outputs/time_series.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

std::string scanName(const fs::path& scan) {
    if (std::error_code absent; fs::is_directory(scan, absent)) return scan.filename();
    return hasExtension(scan, ".gz") ? scan.stem().stem() : scan.stem();
}

/// In lower case, since a shared or removable disk may not tell cases apart.
fs::path placeOf(const fs::path& file) {
    try {
        return lowerCase(resolvedOutput(file).string());
    } catch (const InputError&) {
        return lowerCase(normalPath(file).string());  // only its own scan fails for that
    }
}

struct Output {
    OptionId key;
    std::string file;
    fs::path scan;
};

/// The output that is at `place`, or is a folder above it.
const Output* holder(const std::map<fs::path, Output>& outputs, fs::path place) {
    for (; place.has_relative_path(); place = place.parent_path())
        if (const auto found = outputs.find(place); found != outputs.end()) return &found->second;
    return nullptr;
}

[[noreturn]] void refuseSharing(const Output& first, const Output& second) {
    throw InputError(
        "{}: {} and {} would both be written to {}. Give each scan once, and tell them apart with {{name}} and "
        "{{folder}}",
        second.key, first.scan.string(), second.scan.string(), first.file);
}

/// Those above an output, the outermost first.
std::vector<fs::path> missingFolders(const fs::path& output) {
    std::vector<fs::path> missing;
    std::error_code absent;
    for (fs::path folder = resolvedOutput(output).parent_path();
         folder.has_relative_path() && !fs::exists(folder, absent); folder = folder.parent_path())
        missing.insert(missing.begin(), folder);
    return missing;
}

/// Of a scan that can't be opened, they may be any in its folder but our own results.
std::vector<fs::path> filesOf(const Job& job) {
    if (job.scan().empty()) return namedInputs(job);
    try {
        return Opener().inputFiles(job);
    } catch (const InputError&) {
        std::vector<fs::path> files = namedInputs(job);
        std::error_code noFolder;
        for (const fs::path& file : entriesOf(job.scan(), noFolder))
            if (!isOwnOutput(file)) files.push_back(file);
        return files;
    }
}

}  // namespace

fs::path outputFor(std::string_view pattern, const fs::path& scan) {
    std::string name;
    for (std::string_view rest = pattern; !rest.empty();) {
        const std::string_view piece = rest.substr(0, rest[0] == '{' ? rest.find('}') + 1 : rest.find('{'));
        if (piece == "{name}")
            name += scanName(scan);
        else if (piece == "{folder}")
            name += scan.parent_path().filename();
        else if (rest[0] == '{' && piece != timeMark)
            throw InputError("in {}, only {{name}}, {{folder}} and {{time}} may be in braces", pattern);
        else
            name += piece;
        rest.remove_prefix(piece.size());
    }
    return name;
}

void checkOutputsApart(std::span<const Job> runs) {
    std::map<fs::path, Output> outputs;
    for (const Job& run : runs)
        for (const auto& [key, file] : run.outputs) {
            const Output output{key, file, run.scan()};
            if (const auto [earlier, fresh] = outputs.emplace(placeOf(output.file), output); !fresh)
                refuseSharing(earlier->second, output);
        }
    for (const auto& [place, output] : outputs)
        if (const Output* above = holder(outputs, place.parent_path())) refuseSharing(*above, output);
}

void checkInputsSpared(std::span<const Job> runs, const Job& batch, const std::filesystem::path& jobFile,
                       Progress& progress) {
    ProtectedFiles inputs(std::array{jobFile});
    inputs.add(filesOf(batch));
    // With the options that the batch overrides.
    if (!jobFile.empty()) inputs.add(filesOf(loadJob(jobFile)));
    for (const Job& run : runs) {
        progress.checkpoint();
        inputs.add(filesOf(run));
    }
    for (const Job& run : runs)
        for (const auto& [output, file] : run.outputs) blaming(output, [&] { inputs.checkSpared(file); });
}

OutputFolders::OutputFolders(const Job& run) {
    for (const auto& [key, file] : run.outputs) {
        for (const fs::path& folder : missingFolders(file)) {
            std::error_code failed;
            if (fs::create_directory(folder, failed)) made_.push_back(folder);
            if (!failed) continue;
            removeEmpty();
            throw InputError("{}: can't make the folder {}: {}", key, folder.string(), failed.message());
        }
    }
}

OutputFolders::~OutputFolders() {
    removeEmpty();
}

void OutputFolders::removeEmpty() const {
    std::error_code notEmpty;
    for (const fs::path& folder : std::views::reverse(made_)) fs::remove(folder, notEmpty);
}

Job withExistingFolders(Job run) {
    for (auto& [key, output] : run.outputs) {
        const std::vector<fs::path> missing = missingFolders(output);
        if (missing.empty()) continue;
        const std::string name = normalPath(output).filename().string() + (output.native().ends_with('/') ? "/" : "");
        output = (missing.front().parent_path() / fmt::format("tomodesk-{:08x}-{}", std::random_device()(), name));
    }
    return run;
}

}  // namespace tomodesk
