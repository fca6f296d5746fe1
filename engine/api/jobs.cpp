#include "engine/api/jobs.hpp"

#include <array>

#include "engine/api/arrays.hpp"

namespace tomodesk::api {
namespace {

/// A list stands for a file's content wherever the option takes a file.
tomodesk::Value editOf(const Option& option, const Value& value) {
    if (const auto* text = ValueReader::as<std::string>(value)) return *text;
    if (const auto* number = ValueReader::as<double>(value)) return *number;
    if (const auto* images = ValueReader::as<ConstArray>(value))
        return InMemory{.images = onHost(*images, format_as(option))};
    const Numbers& numbers = *ValueReader::as<Numbers>(value);
    if (option.type == OptionType::file || option.content != Content::other)
        return InMemory{std::make_shared<Numbers>(numbers)};
    return numbers;
}

}  // namespace

bool takes(Taker taker, const Option& option) {
    const bool geometric = (option.step == Step::geometry || option.step == Step::align || option == keys::detector ||
                            option == keys::views) &&
                           option != keys::motion && option != keys::beadSpacing;
    if (taker == Taker::conversion) return option.belongsTo(Command::convert);
    if (taker == Taker::measurement) return option.belongsTo(Command::measure);
    if (taker == Taker::geometry) return geometric;
    if (taker == Taker::projector) return option.step == Step::reconstruct && option.belongsTo(Command::backproject);
    return geometric || (option.belongsTo(Command::reconstruct) && !option.followsReconstruction());
}

void layOver(Job& job, Taker taker, const Options& options, Progress& progress) {
    constexpr std::array takers{"a geometry", "a projector", "a scan", "a conversion", "a measurement"};
    Edits edits;
    for (const auto& [name, value] : options) {
        const Option& known = option(name);
        if (!takes(taker, known))
            throw OptionError(known, "{} doesn't take this option", takers.at(static_cast<int>(taker)));
        edits[known] = editOf(known, value);
    }
    for (const std::string& warning : overlay(job, edits)) progress.warn(warning);
}

}  // namespace tomodesk::api
