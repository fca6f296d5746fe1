#include "engine/io/formats/images/file_series.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/io/formats/images/file_numbers.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using Trust = NameMeaning::Trust;

/// A series that is this many times as long as another can't be mistaken for it.
constexpr std::size_t dwarfs = 10;

InputError severalSeries(const fs::path& folder, std::span<const Series> all) {
    return InputError(
        "{} holds more than one series of images: {}; name one file, or give each series a folder of its own",
        folder.native(), describeSeries(all));
}

}  // namespace

bool isNamedFor(OptionId option, const std::string& name) {
    return meaningOf(name).role == roleOf(option);
}

std::vector<Series> groupIntoSeries(const Names& names) {
    std::map<std::string, std::vector<NumberedName>> byPattern;
    for (const std::string& name : names) {
        NumberedName file(name);
        std::vector<NumberedName>& files = byPattern[file.pattern];
        files.push_back(std::move(file));
    }
    std::vector<Series> all;
    for (auto& [pattern, files] : byPattern) {
        std::ranges::stable_sort(files, &NumberedName::comesBefore);
        std::ranges::transform(files, std::back_inserter(all.emplace_back()), &NumberedName::name);
    }
    std::ranges::stable_sort(all, std::greater(), &Series::size);
    return all;
}

std::string describeSeries(std::span<const Series> all) {
    constexpr std::size_t mostShown = 5;
    Names parts;
    for (const Series& series : all.first(std::min(all.size(), mostShown)))
        parts.push_back(series.size() == 1
                            ? series[0]
                            : fmt::format("{} to {} ({} files)", series[0], series.back(), series.size()));
    if (all.size() > mostShown) parts.push_back(fmt::format("and {} more", all.size() - mostShown));
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<NameMeaning> meaningsAmong(const Names& groups) {
    constexpr std::size_t mostCompared = 8;
    std::vector<NameMeaning> meanings;
    for (const std::string& name : groups) {
        NameMeaning& meaning = meanings.emplace_back(meaningOf(name));
        for (const std::string& other : std::span(groups).first(std::min(groups.size(), mostCompared)))
            if (const NameMeaning beside = meaningOf(name, wordsOf(other)); beside.trust > meaning.trust)
                meaning = beside;
    }
    return meanings;
}

double weightAsFrames(std::size_t images, const NameMeaning& meaning) {
    constexpr std::array shareByTrust{1.0, 1.0 / dwarfs, 0.5 / dwarfs, 0.0};
    return static_cast<double>(images) * shareByTrust.at(static_cast<std::size_t>(meaning.trust));
}

const Series* leadingSeries(const std::vector<Series>& all) {
    Names samples;
    for (const Series& series : all)
        if (series.size() > 1) samples.push_back(series[0]);
    const std::vector<NameMeaning> meanings = meaningsAmong(samples);
    const Series* leading = nullptr;
    double most = 0;
    for (std::size_t i = 0; i < samples.size(); ++i)
        if (const double weight = weightAsFrames(all[i].size(), meanings[i]); weight > most) {
            most = weight;
            leading = &all[i];
        }
    return leading;
}

void leaveOut(const fs::path& folder, const Series& frames, const std::vector<Series>& others, Progress& progress) {
    if (others.empty()) return;
    const Words sample = wordsOf(frames[0]);
    const bool rivalled = std::ranges::any_of(others, [&](const Series& series) {
        const Trust trust = meaningOf(series[0], sample).trust;
        if (trust == Trust::none) return series.size() > 1 && dwarfs * series.size() > frames.size();
        return trust != Trust::sure && series.size() >= dwarfs && 2 * series.size() > frames.size();
    });
    // Many names that form no series are most likely the frames.
    if (rivalled || (others.size() >= dwarfs && others.size() > frames.size())) {
        std::vector<Series> all{frames};
        all.insert(all.end(), others.begin(), others.end());
        throw severalSeries(folder, all);
    }
    progress.warn(fmt::format("{} holds several series of images; took {} and left out {}", folder.native(),
                              describeSeries({&frames, 1}), describeSeries(others)));
}

Series chooseFrames(const fs::path& folder, std::vector<Series> all, Progress& progress) {
    const Series* leading = leadingSeries(all);
    if (leading == nullptr && all.size() > 1 && all[0].size() < dwarfs * all[1].size())
        throw severalSeries(folder, all);
    const auto place = all.begin() + (leading != nullptr ? leading - all.data() : 0);
    Series frames = std::move(*place);
    all.erase(place);
    leaveOut(folder, frames, all, progress);
    return frames;
}

Names chooseReferences(const fs::path& folder, const std::vector<Series>& all, OptionId option) {
    if (all.size() == 1) return all[0];
    const Series* leading = leadingSeries(all);
    const Words frames = leading != nullptr ? wordsOf(leading->front()) : Words();
    const NameMeaning ofFolder = meaningOf((folder / "").parent_path().filename().native());
    std::map<Trust, Names> byTrust;
    for (const Series& series : all) {
        NameMeaning meaning = meaningOf(series[0], &series == leading ? Words() : frames);
        if (&series == leading) meaning.trust = std::min(meaning.trust, Trust::likely);
        if (meaning.trust == Trust::none && ofFolder.trust >= Trust::likely) meaning.role = ofFolder.role;
        if (meaning.role == roleOf(option)) std::ranges::copy(series, std::back_inserter(byTrust[meaning.trust]));
    }
    if (byTrust.empty())
        throw InputError("{} holds more than one series of images, and none with \"{}\" in its names: {}",
                         folder.native(), option->name, describeSeries(all));
    return byTrust.rbegin()->second;
}

}  // namespace tomodesk
