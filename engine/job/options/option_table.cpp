#include <array>

#include "engine/job/options/words.hpp"
#include "engine/volume/keys.hpp"

namespace tomodesk {
namespace {

std::vector<OptionId> makeTable() {
    using namespace keys;
    std::vector<OptionId> table;
    const auto add = [&](const std::vector<OptionId>& options) {
        for (const OptionId each : options)
            if (std::ranges::count(table, each) == 0) table.push_back(each);
    };
    for (const Section* section : {&searchSection, &frameSection, &readingSection, &seriesSection, &geometrySection,
                                   &alignmentSection, &flatFieldSection})
        add(section->options);
    for (const Correction* each : allCorrections()) add(each->options);
    add({keys::algorithm});
    for (const Method& method : methods()) add(method.options);
    for (const Section* section : {&gridSection, &extentSection, &deviceSection, &budgetSection, &outputSection,
                                   &shapeSection, &segmentSection, &simulationSection})
        add(section->options);
    return table;
}

}  // namespace

std::span<const OptionId> optionTable() {
    static const std::vector<OptionId> table = makeTable();
    return table;
}

const Option* findOption(std::string_view name) {
    for (const Option& each : optionTable())
        if (each.name == name) return &each;
    return nullptr;
}

const Option& option(std::string_view name) {
    if (const Option* found = findOption(name)) return *found;
    std::vector<std::string_view> names;
    for (const Option& each : optionTable()) names.push_back(each.name);
    throw InputError("there is no option {}.{}", excerpt(name), suggestion(name, names));
}

std::vector<Condition> conditionsOf(const Option& option) {
    Condition listing{keys::algorithm, {}};
    for (const Method& method : methods())
        if (method.takes(option)) listing.values.push_back(method.name);
    std::vector<Condition> all = option.conditions;
    if (!listing.values.empty()) all.insert(all.begin(), listing);
    return all;
}

std::string_view commandName(Command command) {
    constexpr std::array names{"reconstruct", "info",   "simulate", "project",
                               "backproject", "matrix", "measure",  "convert"};
    return names.at(static_cast<int>(command));
}

}  // namespace tomodesk
