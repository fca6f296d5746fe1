// What the words in the name of an image, or of a folder, say that it holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/io/keys.hpp"

namespace tomodesk {

using Words = std::vector<std::string>;

/// The runs of letters in lower case, also split where a capital starts a word, without any extension.
Words wordsOf(std::string_view name);
bool saysAny(const Words& words, std::initializer_list<std::string_view> any);

struct NameMeaning {
    enum class Role { none, flat, dark };
    enum class Trust {
        none,
        /// The word may describe a sample, as in "dark_chocolate".
        slight,
        /// The word has other meanings, as "ref" has, or it follows one that nothing explains.
        likely,
        sure
    };
    enum class Moment { unknown, before, after };

    Role role = Role::none;
    Trust trust = Trust::none;
    Moment moment = Moment::unknown;
};

/// The role of keys::flat or keys::dark.
NameMeaning::Role roleOf(OptionId option);

/// Words that the name shares with the `frames` are the sample's, and say nothing. `name` may start with a folder.
NameMeaning meaningOf(std::string_view name, const Words& frames = {});

bool isNamedForResults(const std::string& folder);
bool isNamedForFrames(const std::string& folder);
/// For flats, darks or calibration.
bool isNamedForReferences(const std::string& folder, const Words& sample);

/// How the name of some flats or darks ties them to a folder of frames beside them.
enum class Tie {
    /// As "rock_flats" or "scan_2_flats" is to "scan_1".
    none,
    /// As "flats" is, which every scan beside it might claim.
    loose,
    /// As "rock_flats" is to "rock" and "rock_projections".
    named
};

Tie tieOf(const std::string& name, const std::string& home);

}  // namespace tomodesk
