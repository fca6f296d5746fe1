#include "engine/cli/batch_outputs.hpp"

#include <random>
#include <ranges>

#include "engine/cli/commands.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/own_output.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/input/scan_source.hpp"
#include "engine/job/options/words.hpp"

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
    std::string_view flag;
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
        "--{}: {} and {} would both be written to {}. Give each scan once, and tell them apart with {{name}} and "
        "{{folder}}",
        second.flag, first.scan.string(), second.scan.string(), first.file);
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
        ScanOpener opener;
        return inputFiles(opener, job);
    } catch (const InputError&) {
        std::vector<fs::path> files = namedInputs(job);
        std::error_code noFolder;
        for (const fs::path& file : entriesOf(job.scan(), noFolder))
            if (!isOwnOutput(file)) files.push_back(file);
        return files;
    }
}

}  // namespace

fs::path outputFor(std::string_view flag, std::string_view pattern, const fs::path& scan) {
    std::string name;
    for (std::string_view rest = pattern; !rest.empty();) {
        const std::string_view piece = rest.substr(0, rest[0] == '{' ? rest.find('}') + 1 : rest.find('{'));
        if (piece == "{name}")
            name += scanName(scan);
        else if (piece == "{folder}")
            name += scan.parent_path().filename();
        else if (rest[0] == '{')
            throw InputError("--{}: in {}, only {{name}} and {{folder}} may be in braces", flag, pattern);
        else
            name += piece;
        rest.remove_prefix(piece.size());
    }
    return name;
}

void checkOutputsApart(std::span<const Arguments> runs) {
    std::map<fs::path, Output> outputs;
    for (const Arguments& run : runs)
        for (const char* flag : outputFlags) {
            if (!run.flags.contains(flag)) continue;
            const Output output{flag, run.flags.at(flag), run.job.scan()};
            if (const auto [earlier, fresh] = outputs.emplace(placeOf(output.file), output); !fresh)
                refuseSharing(earlier->second, output);
        }
    for (const auto& [place, output] : outputs)
        if (const Output* above = holder(outputs, place.parent_path())) refuseSharing(*above, output);
}

void checkInputsSpared(std::span<const Arguments> runs, const Arguments& batch, Progress& progress) {
    ProtectedFiles inputs(std::array{fs::path(batch.input)});
    inputs.add(filesOf(batch.job));
    // With the options that the command line overrides.
    inputs.add(filesOf(loadJob(batch.input)));
    for (const Arguments& run : runs) {
        progress.checkpoint();
        inputs.add(filesOf(run.job));
    }
    for (const Arguments& run : runs)
        for (const char* flag : outputFlags)
            if (run.flags.contains(flag)) inputs.checkSpared(run.flags.at(flag), flag);
}

OutputFolders::OutputFolders(const Arguments& run) {
    for (const char* flag : outputFlags) {
        if (!run.flags.contains(flag)) continue;
        for (const fs::path& folder : missingFolders(run.flags.at(flag))) {
            std::error_code failed;
            if (fs::create_directory(folder, failed)) made_.push_back(folder);
            if (!failed) continue;
            removeEmpty();
            throw InputError("--{}: can't make the folder {}: {}", flag, folder.string(), failed.message());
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

Arguments withExistingFolders(Arguments run) {
    for (const char* flag : outputFlags) {
        if (!run.flags.contains(flag)) continue;
        std::string& output = run.flags.at(flag);
        const std::vector<fs::path> missing = missingFolders(output);
        if (missing.empty()) continue;
        const std::string name = normalPath(output).filename().string() + (output.ends_with('/') ? "/" : "");
        output = (missing.front().parent_path() / fmt::format("tomodesk-{:08x}-{}", std::random_device()(), name));
    }
    return run;
}

}  // namespace tomodesk
