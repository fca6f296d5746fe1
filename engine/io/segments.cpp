#include "engine/io/segments.hpp"

#include <algorithm>
#include <cstring>

#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/formats/images/image_names.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

bool isConnectedLog(const fs::path& file) {
    return hasExtension(file, ".log") && isConfirmed(file, FileFormat::Role::scan) &&
           SettingsFile(file).optionalNumber({"Acquisition", "Number of connected scans"}) > 1;
}

/// "fish" for both "fish.log" and "fish~01.log".
std::string wholeNameOf(const fs::path& log) {
    const std::string stem = log.stem();
    const auto tilde = stem.find_last_not_of("0123456789");
    return tilde != std::string::npos && stem[tilde] == '~' && tilde + 1 < stem.size() ? stem.substr(0, tilde) : stem;
}

void sortNaturally(std::vector<fs::path>& paths) {
    std::ranges::sort(paths, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
}

std::vector<fs::path> partsBeside(const fs::path& log) {
    const fs::path folder = folderOf(log);
    std::vector<fs::path> parts;
    for (const fs::path name : listFolder(folder).files)
        if (wholeNameOf(name) == wholeNameOf(log) && wholeNameOf(name) != name.stem() && isConnectedLog(folder / name))
            parts.push_back(folder / name);
    sortNaturally(parts);
    return parts.size() > 1 ? parts : std::vector<fs::path>();
}

Words sampleOf(const fs::path& scan) {
    Words words = wordsOf(scan.filename().native());
    std::erase_if(words, [](const std::string& word) {
        return saysAny({word}, {"top", "upper", "middle", "mid", "lower", "bottom"});
    });
    return words;
}

}  // namespace

std::vector<fs::path> connectedScans(const fs::path& log) {
    return wholeNameOf(log) == log.stem() && isConnectedLog(log) ? partsBeside(log) : std::vector<fs::path>();
}

std::vector<fs::path> segmentsAmong(std::vector<fs::path> scans) {
    const auto allAlike = [&](auto nameOf) {
        return std::ranges::all_of(scans, [&](const fs::path& scan) { return nameOf(scan) == nameOf(scans.front()); });
    };
    if (std::ranges::any_of(scans, isConnectedLog))
        return allAlike(wholeNameOf) ? partsBeside(scans.front()) : std::vector<fs::path>();
    sortNaturally(scans);
    return allAlike(sampleOf) && allAlike([](const fs::path& scan) { return scan.extension(); })
               ? scans
               : std::vector<fs::path>();
}

}  // namespace tomodesk
