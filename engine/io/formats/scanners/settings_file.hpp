#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/errors.hpp"
#include "kernels/base/portable.hpp"

namespace tomodesk {

/// A scanner's INI file. Names match in any letter case and spacing. Only what is asked for is checked, since scanners
/// put anything in the rest; a fault is an InputError that names the file, the line and the key.
class SettingsFile {
public:
    struct Key {
        std::string_view section, name;
    };

    explicit SettingsFile(const std::filesystem::path& path);

    const std::filesystem::path& path() const { return path_; }
    /// Empty if the key is absent.
    std::string text(Key key) const;
    /// Nothing if the key is absent or has no value.
    std::optional<double> optionalNumber(Key key) const;
    double number(Key key) const;
    double positive(Key key) const;
    /// A whole number from 1 to 2^20.
    Index count(Key key) const;
    /// For a key that is there.
    InputError refusal(Key key, std::string_view reason) const;

private:
    struct Entry {
        std::string value;
        Index line = 0;
    };

    const Entry* find(Key key) const;

    std::filesystem::path path_;
    std::map<std::string, std::map<std::string, std::vector<Entry>>> sections_;
    bool hasDecimalPoints_ = false;
};

/// The angles of a scanner's table, whose lines start with a frame's number and its angle. They follow the line whose
/// second title starts with `title`, which is in lower case.
std::vector<double> readAngleTable(const std::filesystem::path& path, std::string_view title);

}  // namespace tomodesk
