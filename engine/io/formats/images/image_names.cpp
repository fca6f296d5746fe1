#include "engine/io/formats/images/image_names.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

using Role = NameMeaning::Role;
using Trust = NameMeaning::Trust;
using Moment = NameMeaning::Moment;

/// The words that are no sample's name. Most only qualify the others, and mean nothing by themselves.
const std::map<std::string_view, NameMeaning>& vocabulary() {
    static const auto known = [] {
        const std::pair<NameMeaning, const char*> groups[] = {
            {{Role::flat, Trust::sure}, "flat flats white whites openbeam openbeams emptybeam directbeam nosample"},
            {{Role::flat, Trust::likely},
             "ob obs ff ref refs reference references gain gains air bright brights light io izero open empty blank bg "
             "bak background backgrounds wf flood"},
            {{Role::dark, Trust::sure}, "dark darks drk nobeam beamoff"},
            {{Role::dark, Trust::likely}, "dc df di dk offset offsets black"},
            {{.moment = Moment::before}, "before pre start begin initial"},
            {{.moment = Moment::after}, "after post end final"},
            {{},
             "field fields beam current frame frames image images img file files data raw scan run tomo hst map avg "
             "average averaged mean median sum master corr correction calib calibration exp ms sec kv kev ua deg ome "
             "mode bin binning shutter closed"}};
        std::map<std::string_view, NameMeaning> all;
        for (const auto& [meaning, list] : groups)
            for (const std::string_view word : splitWords(list, " ")) all[word] = meaning;
        return all;
    }();
    return known;
}

bool isKnown(std::string_view word) {
    return word.size() == 1 || vocabulary().contains(word);
}

/// Cuts a word such as "postdarkfield" into known ones. Empty if that can't be done.
Words knownParts(std::string_view word) {
    constexpr std::size_t shortestPart = 3, longestWord = 32;
    if (isKnown(word)) return {std::string(word)};
    if (word.size() > longestWord) return {};
    for (std::size_t cut = word.size() - 1; cut >= shortestPart; --cut)
        if (isKnown(word.substr(0, cut)) && word.size() - cut >= shortestPart)
            if (Words parts = knownParts(word.substr(cut)); !parts.empty()) {
                parts.emplace(parts.begin(), word.substr(0, cut));
                return parts;
            }
    return {};
}

/// Also parts a plain word for flats or darks from a sample's name that it is glued to.
Words partsOf(const std::string& word, const Words& frames) {
    if (Words parts = knownParts(word); !parts.empty()) return parts;
    for (const std::string& shared : frames)
        if (word.size() > shared.size() && word.starts_with(shared))
            if (Words parts = knownParts(word.substr(shared.size())); !parts.empty()) {
                parts.insert(parts.begin(), shared);
                return parts;
            }
    for (const auto& [known, meaning] : vocabulary()) {
        const std::size_t at = meaning.trust == Trust::sure ? word.find(known) : word.npos;
        if (at == word.npos) continue;
        Words parts{word.substr(0, at), std::string(known), word.substr(at + known.size())};
        std::erase(parts, "");
        return parts;
    }
    return {word};
}

Words termsOf(const Words& words, const Words& frames) {
    Words terms;
    for (const std::string& word : words)
        if (!terms.empty() && vocabulary().contains(terms.back() + word))
            terms.back() += word;
        else
            std::ranges::copy(partsOf(word, frames), std::back_inserter(terms));
    return terms;
}

NameMeaning meaningOfWords(const Words& words, const Words& frames) {
    Words unmatched = termsOf(frames, {});
    std::ranges::sort(unmatched);
    unmatched.erase(std::unique(unmatched.begin(), unmatched.end()), unmatched.end());
    NameMeaning found;
    bool strangeBefore = false, strangeAfter = false, sharedAfter = false, abbreviated = false;
    for (const std::string& term : termsOf(words, frames)) {
        const bool afterRole = found.role != Role::none;
        if (std::erase(unmatched, term) > 0) {
            sharedAfter |= afterRole && !isKnown(term);
        } else if (!isKnown(term)) {
            (afterRole ? strangeAfter : strangeBefore) = true;
        } else if (const auto known = vocabulary().find(term); known != vocabulary().end()) {
            const NameMeaning& meaning = known->second;
            if (meaning.moment != Moment::unknown) found.moment = meaning.moment;
            // A "dark_ref" and a "flat_dark" are darks.
            if (std::pair(meaning.trust, meaning.role) < std::pair(found.trust, found.role) ||
                meaning.role == Role::none)
                continue;
            found.role = meaning.role;
            found.trust = meaning.trust;
            strangeBefore |= std::exchange(strangeAfter, false);
            sharedAfter = false;
            abbreviated = term.size() == 2;
        }
    }
    // "air_filter" is a sample, but "ob_Cd" is the open beam through a filter.
    if (strangeAfter && found.trust != Trust::sure && !abbreviated) return {.moment = found.moment};
    if (strangeAfter) found.trust = Trust::slight;
    if (strangeBefore || sharedAfter) found.trust = std::min(found.trust, Trust::likely);
    return found;
}

/// Whether no word of the name can be that of a sample.
bool isGeneric(std::string_view name) {
    return std::ranges::all_of(termsOf(wordsOf(name), {}), isKnown);
}

NameMeaning meaningOfPart(std::string_view name, const Words& frames) {
    const Words words = wordsOf(name);
    // "dark_1" is a dark even beside "dark_chocolate_1".
    return meaningOfWords(words, isGeneric(name) ? Words() : frames);
}

bool startsWithAny(const Words& words, std::initializer_list<std::string_view> starts) {
    return std::ranges::find_first_of(words, starts, [](const std::string& word, std::string_view start) {
               return word.starts_with(start);
           }) != words.end();
}

}  // namespace

Words wordsOf(std::string_view name) {
    const auto isLower = [](char letter) { return (letter >= 'a' && letter <= 'z') || (letter & 0x80) != 0; };
    const auto isUpper = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    constexpr std::size_t longestExtension = 6;
    const std::size_t dot = name.rfind('.');
    std::string stem(name.substr(0, dot != name.npos && name.size() - dot <= longestExtension ? dot : name.npos));
    std::string spaced;
    for (std::size_t at = 0; at < stem.size(); ++at) {
        const char letter = stem[at], previous = at > 0 ? stem[at - 1] : ' ';
        // "I0" is the open beam's intensity.
        const bool ofIntensity = letter == '0' && lowerCase(spaced).ends_with('i') && !isDigit(stem[at + 1]) &&
                                 (spaced.size() == 1 || spaced[spaced.size() - 2] == ' ');
        if (isUpper(letter) && isLower(previous)) spaced += ' ';
        spaced += isLower(letter) || isUpper(letter) ? std::string(1, letter) : ofIntensity ? "zero" : " ";
    }
    spaced = lowerCase(spaced);
    const auto words = splitWords(spaced, " ");
    return {words.begin(), words.end()};
}

bool saysAny(const Words& words, std::initializer_list<std::string_view> any) {
    return std::ranges::find_first_of(words, any) != words.end();
}

Role roleOf(OptionId option) {
    return option == keys::dark ? Role::dark : Role::flat;
}

NameMeaning meaningOf(std::string_view name, const Words& frames) {
    const std::size_t slash = name.rfind('/');
    if (slash == name.npos) return meaningOfPart(name, frames);
    NameMeaning file = meaningOfPart(name.substr(slash + 1), frames);
    NameMeaning folder = meaningOf(name.substr(0, slash), frames);
    file.moment = folder.moment = folder.moment != Moment::unknown ? folder.moment : file.moment;
    return folder.trust > file.trust ? folder : file;
}

bool isNamedForResults(const std::string& folder) {
    const Words words = wordsOf(folder);
    return saysAny(words, {"rec", "out", "vol"}) ||
           startsWithAny(words, {"recon", "slice", "result", "output", "volume", "calib", "correction"});
}

bool isNamedForFrames(const std::string& folder) {
    const Words words = wordsOf(folder);
    return startsWithAny(words, {"proj", "radio"}) || saysAny(words, {"tomo"});
}

bool isNamedForReferences(const std::string& folder, const Words& sample) {
    return meaningOf(folder, sample).trust >= Trust::likely || startsWithAny(wordsOf(folder), {"calib", "correction"});
}

Tie tieOf(const std::string& name, const std::string& home) {
    const std::string theirs = lowerCase(name), ours = lowerCase(home) + '_';
    const auto isSeparator = [](char letter) { return letter == '_' || letter == '-' || letter == ' '; };
    std::size_t shared = 0;
    for (std::size_t at = 0; at < std::min(theirs.size(), ours.size()); ++at) {
        if (isSeparator(theirs[at]) && isSeparator(ours[at]))
            shared = at + 1;
        else if (theirs[at] != ours[at])
            break;
    }
    const std::string rest = name.substr(shared), ownRest = ours.substr(shared);
    constexpr const char* digits = "0123456789";
    const bool numbered = ownRest.find_first_of(digits) != ownRest.npos;
    if ((numbered && shared > 0) || !isNamedForReferences(rest, {})) return Tie::none;
    const Words own = wordsOf(ownRest);
    const bool endsPlainly =
        ownRest.empty() ||
        (own.size() == 1 && !numbered &&
         (isNamedForFrames(ownRest) || startsWithAny(own, {"tif", "raw", "data", "image", "frame"})));
    // A folder that is only called "projections" lies in the folder of its scan.
    if (shared == 0 && endsPlainly) return Tie::loose;
    // A number or a letter before the role tells one scan from the next.
    const std::string lead = rest.substr(0, rest.find_first_of(digits));
    const bool labeled = wordsOf(rest).at(0).size() == 1 || !isNamedForReferences(lead, {});
    if (!isGeneric(rest) || (labeled && (shared > 0 || !lead.empty()))) return Tie::none;
    return shared > 0 && endsPlainly ? Tie::named : Tie::loose;
}

}  // namespace tomodesk
