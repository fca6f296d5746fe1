#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// What the file system says of some files at one moment, to tell later whether one was changed, replaced or removed.
/// Folders don't count, since results may be written into them.
class InputStamps {
public:
    /// Files that `earlier` has too keep their stamps from there.
    explicit InputStamps(std::vector<std::filesystem::path> files, const InputStamps* earlier = nullptr);

    const std::vector<std::filesystem::path>& files() const { return files_; }
    /// The first that is no longer as it was; null if there is none.
    const std::filesystem::path* changed() const;
    /// Throws InputError if there is one.
    void checkUnchanged() const;

private:
    struct Stamp {
        Index bytes = 0, modified = 0;
        /// Shows a write or a replacement that kept the date, unless a change of `access` explains it.
        Index touched = 0;
        std::array<Index, 4> access{};
    };

    /// Absent unless it is a regular file.
    static std::optional<Stamp> stampOf(const std::filesystem::path& file);

    std::vector<std::filesystem::path> files_;
    std::vector<std::optional<Stamp>> stamps_;
};

}  // namespace tomodesk
