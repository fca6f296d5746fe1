#include "engine/cli/commands.hpp"

#include "engine/io/file_filters.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {

std::optional<double> Call::number(const Option& flag) const {
    if (!has(flag.name)) return {};
    return std::get<double>(parseValue(flag, arguments.flags.find(flag.name)->second));
}

FileRun Call::fileRun() const {
    static const Option interval{.name = "checkpoint-interval", .limits = {0, 1e9}};
    return {overwrite(), has(keys::resume.name), has("dry-run"), arguments.input, number(interval), ranks};
}

Flag volumeOutputFlag(const std::string& name) {
    const std::vector<std::string> extensions = extensionsFor(FileUse::writeVolume);
    const std::vector<std::string_view> words(extensions.begin(), extensions.end());
    return {"output", name,
            fmt::format("Where to write: a name that ends in {}, or, with no extension, a folder of TIFF images.",
                        alternatives(words)),
            true};
}

Flag overwriteFlag() {
    return {"overwrite", "", "Replaces outputs that exist."};
}

}  // namespace tomodesk
