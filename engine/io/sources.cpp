#include "engine/io/sources.hpp"

#include "engine/io/formats/scan_formats.hpp"

namespace tomodesk {

NumberList listIn(const Value& source, Listed wanted, std::optional<Range> lines) {
    const auto* held = std::get_if<InMemory>(&source);
    if (held == nullptr) return readNumberList(std::get<std::filesystem::path>(source), wanted, lines);
    const Range all{0, std::ssize(*held->list)}, some = lines.value_or(all);
    if (!all.contains(some)) throw InputError("there is no entry {} in an array of {}", some.end, all.end);
    return {{held->list->begin() + some.begin, held->list->begin() + some.end}};
}

std::vector<View> vectorsIn(const Value& source) {
    const auto* held = std::get_if<InMemory>(&source);
    if (held == nullptr) return readVectors(std::get<std::filesystem::path>(source));
    const Numbers& list = *held->list;
    const auto at = [&](std::size_t k) { return Vec3{list[k], list[k + 1], list[k + 2]}; };
    std::vector<View> views;
    for (std::size_t k = 0; k < list.size(); k += 12) views.push_back({at(k), at(k + 3), at(k + 6), at(k + 9)});
    return views;
}

Volume volumeIn(const Value& source, Progress& progress) {
    const auto* held = std::get_if<InMemory>(&source);
    if (held == nullptr) return openVolume(std::get<std::filesystem::path>(source), progress);
    return {held->images, Grid::centred(held->images.shape(), {1, 1, 1})};
}

ReferenceImages imagesIn(const Option& option, const Value& source, Shape frames, Progress& progress,
                         const ScanReading& reading) {
    const auto* held = std::get_if<InMemory>(&source);
    if (held == nullptr)
        return openReferenceImages(std::get<std::filesystem::path>(source), frames, option, progress, reading);
    const ImageStack images{.values = held->images, .twoDimensional = held->images.shape().planes == 1};
    return {asReferences(images, frames, sourceName(source))};
}

}  // namespace tomodesk
