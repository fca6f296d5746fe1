#include "gui/model/display/colours.hpp"

namespace tomodesk::gui {
namespace {

QColor mix(const QColor& from, const QColor& to, float share) {
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), share), std::lerp(from.greenF(), to.greenF(), share),
                            std::lerp(from.blueF(), to.blueF(), share));
}

}  // namespace

QColor ColourMap::at(double fraction) const {
    const double place = std::clamp(fraction, 0.0, 1.0) * (stops.size() - 1);
    const qsizetype below = std::min<qsizetype>(place, stops.size() - 2);
    return mix(stops[below], stops[below + 1], place - below);
}

const QList<ColourMap>& colourMaps() {
    // Viridis and inferno are sampled from the public-domain maps of Stéfan van der Walt and Nathaniel Smith.
    static const QList<ColourMap> maps{
        {"Gray", {0x000000U, 0xffffff}},
        {"Inverted", {0xffffff, 0x000000U}},
        {"Bone", {0x000000U, 0x38384e, 0x707b8f, 0xa9c8c8, 0xffffff}},
        {"Viridis", {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
        {"Inferno", {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4}}};
    return maps;
}

const ColourMap& signedColourMap() {
    static const ColourMap map{"Signed", {0xbfe3ff, 0x2f7fd0, 0x101010, 0xd0642f, 0xffe0b8}};
    return map;
}

const ColourMap& sizeColourMap() {
    static const ColourMap map{"Size", {0x3b5bdb, 0x22a7e0, 0x2fcf8f, 0xc4e038, 0xfba325, 0xe53528}};
    return map;
}

Rendering Rendering::settled(const Histogram& histogram) const {
    Rendering whole = *this;
    const std::optional<Levels>& levels = histogram.levels;
    const auto share = [&](double value) { return std::clamp(histogram.range.fractionOf(value), 0.0, 1.0); };
    if (!level) whole.level = levels ? share(levels->surface) : 0.4;
    if (!transfer.isEmpty()) return whole;
    whole.transfer = transferPresets().front().points;
    if (!levels) return whole;
    const Interval rise{levels->surface, levels->material};
    whole.transfer = {{share(rise.at(-0.1)), 0, 0xd2bd9a}, {share(rise.at(0.15)), 1, 0xe4d5b8}, {1, 1, 0xfffaf0}};
    return whole;
}

const QList<TransferPreset>& transferPresets() {
    static const QList<TransferPreset> presets{
        {"Translucent", {{0.2, 0, 0x1d4e89}, {0.34, 0.035, 0x58a6d8}, {0.55, 0.12, 0xf0b060}, {0.85, 0.5, 0xfff4e0}}},
        {"Solid", {{0.27, 0, 0x8a6a4a}, {0.42, 0.7, 0xdcc39c}, {0.85, 1, 0xfffaf0}}},
        {"Dense parts", {{0.55, 0, 0xa03418}, {0.7, 0.5, 0xf0a030}, {0.9, 1, 0xffffe0}}},
        {"X-ray", {{0.17, 0, 0xb0c0d0}, {0.9, 0.12, 0xffffff}}}};
    return presets;
}

TransferPoint transferAt(const QList<TransferPoint>& points, double at) {
    const auto above = std::ranges::upper_bound(points, at, {}, &TransferPoint::at);
    if (above == points.begin()) return {at, above->opacity, above->colour};
    const TransferPoint& below = *std::prev(above);
    if (above == points.end()) return {at, below.opacity, below.colour};
    const double share = (at - below.at) / (above->at - below.at);
    return {at, std::lerp(below.opacity, above->opacity, share), mix(below.colour, above->colour, share)};
}

}  // namespace tomodesk::gui
