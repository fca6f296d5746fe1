// Finding a scan's flats and darks by their names.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "engine/io/formats/images/file_numbers.hpp"
#include "engine/io/formats/scan_formats.hpp"

namespace tomodesk {
namespace {

using Role = NameMeaning::Role;
using Trust = NameMeaning::Trust;
using Moment = NameMeaning::Moment;

void noteFiles(StoredScan& scan, const std::vector<fs::path>& files) {
    const std::set<fs::path> known(scan.files.begin(), scan.files.end());
    std::ranges::copy_if(files, std::back_inserter(scan.files),
                         [&](const fs::path& file) { return !known.contains(file); });
}

class ReferenceSearch {
public:
    ReferenceSearch(StoredScan& scan, const fs::path& folder, const Names& frames, const OpenFiles& open)
        : scan_(scan), folder_(folder), frames_(frames), open_(open), sample_(wordsOf(frames[0])) {}

    /// Takes the most trusted of `series` for the role, and removes them.
    void take(Role role, std::vector<Series>& series) {
        const OptionId option = role == Role::flat ? keys::flat : keys::dark;
        // Files come before subfolders.
        std::map<std::pair<Trust, bool>, std::vector<Series>, std::greater<>> ranked;
        for (const Series& each : series) {
            const NameMeaning meaning = meaningOf(each[0], sample_);
            constexpr std::size_t fewImages = 10;
            const bool anotherScan =
                meaning.trust == Trust::slight && each.size() >= fewImages && 2 * each.size() > frames_.size();
            if (meaning.role == role && !anotherScan) ranked[{meaning.trust, isBeside(each[0])}].push_back(each);
        }
        for (const auto& [rank, candidates] : ranked) {
            Names names;
            for (const Series& each : candidates) names.insert(names.end(), each.begin(), each.end());
            std::ranges::sort(names);
            const Trust trust = rank.first == Trust::sure ? Trust::sure : weigh(role, rank.first, names);
            if (trust == Trust::none) continue;
            for (const std::string& name : names) scan_.files.push_back(folder_ / name);
            readUnlessReplaced(scan_.geometry, option, [&] {
                if (role == Role::flat)
                    setFlats(names);
                else
                    scan_.darks = open(names);
                if (trust != Trust::sure)
                    scan_.geometry.doubts.push_back(
                        {option, fmt::format("Going by their names, the {}s are {}; {} sets others.", option->name,
                                             describeSeries(candidates), option)});
            });
            const std::set<Series> taken(candidates.begin(), candidates.end());
            std::erase_if(series, [&](const Series& each) { return taken.contains(each); });
            return;
        }
    }

private:
    bool isBeside(const fs::path& name) const {
        return !name.has_parent_path() || name.parent_path() == fs::path(frames_[0]).parent_path();
    }

    Array fitted(const ImageStack& images, const std::string& name) const {
        return asReferences(images, scan_.frames.shape(), folder_ / name);
    }

    Array open(const Names& names) {
        const ImageStack images = open_(names);
        // A header may lead to more.
        noteFiles(scan_, images.files);
        return fitted(images, names[0]);
    }

    /// Where a name leaves a doubt, the pixels decide: a flat is brighter than a frame, and a dark far darker.
    Trust weigh(Role role, Trust byName, const Names& names) const {
        try {
            const double share =
                meanOf(fitted(open_({names[0]}), names[0]), 0) / meanOf(scan_.frames, scan_.frames.shape().planes / 2);
            const bool possible = role == Role::flat ? share > 0.8 : share < 0.8;
            const bool convincing = role == Role::flat ? share > 1 : share < 0.5;
            if (byName == Trust::slight) return convincing ? Trust::slight : Trust::none;
            return convincing ? Trust::sure : possible ? Trust::slight : Trust::none;
        } catch (const InputError&) {
            return Trust::none;
        }
    }

    /// By a word such as "after" in each name, else by numbers that go on from the frames'. Empty unless all tell.
    std::map<Moment, Names> byMoment(const Names& flats) const {
        const auto counter = [](const fs::path& name) {
            const NumberedName file(name.filename());
            return file.numbers.empty() ? std::nanl("") : file.numbers.back().value;
        };
        const long double first = counter(frames_.front()), last = counter(frames_.back());
        std::map<Moment, Names> byWord, byNumber;
        for (const std::string& name : flats) {
            byWord[meaningOf(name, sample_).moment].push_back(name);
            const long double number = first < last ? counter(name) : std::nanl("");
            byNumber[number < first ? Moment::before : number > last ? Moment::after : Moment::unknown].push_back(name);
        }
        if (!byWord.contains(Moment::unknown)) return byWord;
        return byNumber.contains(Moment::unknown) ? std::map<Moment, Names>() : byNumber;
    }

    void setFlats(const Names& names) {
        std::vector<Array> parts;
        std::vector<Index> viewsBefore;
        // In the order of their names, which checkpoints rely on.
        std::map<Names, Moment> groups;
        for (const auto& [moment, group] : byMoment(names)) groups[group] = moment;
        for (const auto& [group, moment] : groups) {
            parts.push_back(open(group));
            viewsBefore.insert(viewsBefore.end(), parts.back().shape().planes,
                               moment == Moment::after ? scan_.frames.shape().planes : 0);
        }
        scan_.flats = parts.empty() ? open(names) : joinedPlanes(parts);
        scan_.viewsBeforeFlat = viewsBefore;
    }

    StoredScan& scan_;
    const fs::path& folder_;
    const Names& frames_;
    const OpenFiles& open_;
    Words sample_;
};

}  // namespace

double meanOf(const Array& images, Index plane) {
    std::vector<float> values = images.planes({plane, plane + 1}).values();
    std::erase_if(values, [](float value) { return !std::isfinite(value); });
    return std::reduce(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

void addNamedReferences(StoredScan& scan, const fs::path& folder, const Names& frames, std::vector<Names>& others,
                        const OpenFiles& open) {
    // Those that others outrank are raw data all the same, which no output may replace.
    const Words sample = wordsOf(frames[0]);
    std::vector<fs::path> named;
    for (const Names& series : others)
        if (meaningOf(series[0], sample).trust == Trust::sure)
            for (const std::string& name : series) named.push_back(folder / name);
    ReferenceSearch search(scan, folder, frames, open);
    if (!scan.flats) search.take(Role::flat, others);
    if (!scan.darks) search.take(Role::dark, others);
    noteFiles(scan, named);
}

}  // namespace tomodesk
