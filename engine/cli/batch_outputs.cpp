#include "engine/cli/batch_outputs.hpp"

#include "engine/io/bytes/output_place.hpp"
#include "engine/job/words.hpp"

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

void checkOutputsApart(std::span<const Arguments> runs, std::span<const char* const> outputFlags) {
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

    const auto protect = [&](const fs::path& input) {
        if (const Output* output = holder(outputs, placeOf(input)))
            throw InputError("--{}: {} would replace {}, which the batch reads; choose another name", output->flag,
                             output->file, input.string());
    };
    for (const Arguments& run : runs) {
        protect(run.input), protect(run.job.scan());
        for (const auto& [name, value] : run.job.values())
            if (const auto* file = std::get_if<fs::path>(&value)) protect(*file);
    }
}

}  // namespace tomodesk
