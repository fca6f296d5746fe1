#include "engine/job/input/input_stamps.hpp"

#include <sys/stat.h>

#include <string_view>
#include <unordered_map>

#include "kernels/base/errors.hpp"

namespace tomodesk {

namespace fs = std::filesystem;

std::optional<InputStamps::Stamp> InputStamps::stampOf(const fs::path& file) {
    struct stat found{};
    if (stat(file.c_str(), &found) != 0 || !S_ISREG(found.st_mode)) return std::nullopt;
    const auto nanoseconds = [](timespec time) {
        return time.tv_sec % (Index{1} << 32) * 1'000'000'000 + time.tv_nsec;
    };
    return Stamp{found.st_size,
                 nanoseconds(found.st_mtim),
                 nanoseconds(found.st_ctim),
                 {found.st_mode, found.st_uid, found.st_gid, static_cast<Index>(found.st_nlink)}};
}

InputStamps::InputStamps(std::vector<fs::path> files, const InputStamps* earlier) : files_(std::move(files)) {
    std::unordered_map<std::string_view, std::optional<Stamp>> known;
    for (std::size_t k = 0; earlier != nullptr && k < earlier->files_.size(); ++k)
        known.emplace(earlier->files_[k].native(), earlier->stamps_[k]);
    stamps_.reserve(files_.size());
    for (const fs::path& file : files_) {
        const auto found = known.find(file.native());
        stamps_.push_back(found != known.end() && found->second ? found->second : stampOf(file));
    }
}

const fs::path* InputStamps::changed() const {
    for (std::size_t k = 0; k < files_.size(); ++k) {
        const std::optional<Stamp>& then = stamps_[k];
        if (!then) continue;
        const std::optional<Stamp> now = stampOf(files_[k]);
        if (!now || now->bytes != then->bytes || now->modified != then->modified ||
            (now->touched != then->touched && now->access == then->access))
            return &files_[k];
    }
    return nullptr;
}

void InputStamps::checkUnchanged() const {
    if (const fs::path* file = changed())
        throw InputError(
            "{} was changed or removed after it was opened, so the result could mix old data and new; "
            "run again",
            file->string());
}

}  // namespace tomodesk
