#include "engine/api/spool.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <system_error>

#include "engine/api/arrays.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/volume.hpp"

namespace tomodesk::api {
namespace {

namespace fs = std::filesystem;

bool isAmong(const Option& option, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, option.name) > 0;
}

bool readsImages(const Option& option) {
    return isAmong(option, {"flat", "dark", "start", "volume-mask", "projection-mask"});
}

}  // namespace

Spool::~Spool() {
    std::error_code ignored;
    if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

fs::path Spool::newFile(std::string_view extension) {
    if (folder_.empty()) {
        std::string name = fs::absolute(scratch_) / "tomodesk-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) {
            const std::string reason = std::generic_category().message(errno);
            throw OptionError("scratch", "can't write an array to {}: {}; TMPDIR sets the default", scratch_.string(),
                              reason);
        }
        folder_ = fs::canonical(name);
    }
    return files_.emplace_back(folder_ / fmt::format("{}{}", files_.size(), extension));
}

fs::path Spool::write(const Option& option, std::span<const double> numbers, Progress& progress) {
    if (numbers.empty()) throw OptionError(option.name, "the array is empty");
    if (readsImages(option)) {
        const std::vector<float> row(numbers.begin(), numbers.end());
        return write(option, ConstArray{row.data(), {1, 1, std::ssize(row)}}, progress);
    }
    if (!isAmong(option, {"angles", "vectors", "filter-file", "column-shifts", "row-shifts"}))
        throw OptionError(option.name, "expected {}, not a list of numbers", valueSyntax(option));
    const std::size_t perLine = option.name == "vectors" ? 12 : 1;
    if (numbers.size() % perLine != 0)
        throw OptionError(option.name, "expected {} numbers for each view, not {} in all", perLine, numbers.size());
    std::string text;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
        if (!std::isfinite(numbers[k]))
            throw OptionError(option.name, "the array holds {} at index {}", numbers[k], k / perLine);
        text += fmt::format("{:.16e}{}", numbers[k], (k + 1) % perLine == 0 ? '\n' : ' ');
    }
    fs::path file = newFile(".txt");
    writeFile(file, text, false);
    return file;
}

fs::path Spool::write(const Option& option, ConstArray images, Progress& progress) {
    if (!readsImages(option)) throw OptionError(option.name, "expected {}, not images", valueSyntax(option));
    const tomodesk::Array values = onHost(images, fmt::format("--{}", option.name));
    fs::path file = newFile(".mha");
    progress.beginStage("open");
    // A spacing of 1 says nothing of where the values lie.
    writeVolume(file, values, tomodesk::Grid::centred(values.shape(), {1, 1, 1}), false, progress);
    return file;
}

std::string Spool::withoutNames(std::string message) const {
    for (const fs::path& file : files_)
        for (auto at = message.find(file.native()); at != std::string::npos; at = message.find(file.native()))
            message.replace(at, file.native().size(), "the array");
    return message;
}

}  // namespace tomodesk::api
