#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/options/option.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// Stands for a file's content in a key. A folder stands for itself: writing a result into it changes no frame.
struct FileStamp {
    std::filesystem::path path;
    std::filesystem::file_time_type changed;
    std::uintmax_t bytes = 0;
    /// In place of a file.
    InMemory held;

    /// Empty unless the value is a file or stands for one.
    static FileStamp ofValue(const Value* value) {
        if (const auto* array = std::get_if<InMemory>(value)) return {.held = *array};
        return isSource(value) ? of(sourceName(*value)) : FileStamp();
    }
    static FileStamp of(const std::filesystem::path& path) {
        std::error_code failed;
        if (!std::filesystem::is_regular_file(path, failed)) return {path};
        return {path, std::filesystem::last_write_time(path, failed), std::filesystem::file_size(path, failed)};
    }
    bool operator==(const FileStamp&) const = default;
};

/// The latest result of a stage, with the inputs that it stands on and the warnings that it gave.
template <class Key, class Result>
class StageCache {
public:
    /// Null unless the result is for `key`.
    const Result* find(const Key& key) const { return key_ == key ? &*result_ : nullptr; }
    const Result* latest() const { return key_ ? &*result_ : nullptr; }
    void drop() {
        key_.reset();
        result_.reset();
    }

    /// Calls `make` unless the result is for `key`. The old result goes first, to make room.
    template <class Make>
    Result& get(const Key& key, Progress& progress, Make make) {
        if (key_ != key) {
            drop();
            const auto earlier = std::ssize(progress.warnings());
            result_.emplace(make());
            warnings_ = progress.warnings();
            warnings_.erase(warnings_.begin(), warnings_.begin() + earlier);
            key_ = key;
        }
        for (const std::string& warning : warnings_) progress.warn(warning);
        return *result_;
    }

private:
    std::optional<Key> key_;
    std::optional<Result> result_;
    std::vector<std::string> warnings_;
};

}  // namespace tomodesk
