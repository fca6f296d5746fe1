// The option table in words.
#include <fmt/ranges.h>

#include <array>
#include <ranges>

#include "engine/job/options/options.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {
namespace {

constexpr std::string_view pageHead = R"(# Options

Each option has the same name and meaning as a flag of `tomodesk` and `tomodesk-gui`, as a key in a
[job file](jobs.md), and as a field in the application. An option that the command, the algorithm or the geometry
cannot honor is refused. [Units and coordinates](conventions.md) defines the geometry, and the
[glossary](glossary.md) explains the terms.

This page is [generated from the option table](../develop/contributing.md#the-manual).
)";

std::string optionEntry(const Option& option) {
    const bool manyChoices = option.choices.size() > 4;
    const std::string conditions = describeConditions(option, option.commands.front());
    std::string entry =
        fmt::format("\n### `--{} {}`\n\n{}{}{}\n\n", option.name, manyChoices ? "NAME" : valueSyntax(option),
                    option.help, conditions.empty() ? "" : "\n", conditions);
    const auto line = [&](std::string_view title, std::string_view text) {
        if (!text.empty()) entry += fmt::format("- {}: {}\n", title, text);
    };
    if (manyChoices) line("Choices", alternatives(option.choices));
    line("Unit", option.unit);
    line("Range", describeLimits(option));
    line("Default", describeDefault(option));

    line("Commands", fmt::to_string(fmt::join(std::views::transform(option.commands, commandName), ", ")));
    return entry;
}

}  // namespace

std::string_view commandName(Command command) {
    constexpr std::array names{"reconstruct", "info", "simulate", "project", "backproject", "matrix"};
    return names.at(static_cast<int>(command));
}

std::string_view stepTitle(Step step) {
    constexpr std::array titles{"Without a scan", "Scan",           "Geometry", "Alignment",
                                "Correction",     "Reconstruction", "Output",   "Other"};
    return titles.at(static_cast<int>(step));
}

std::string valueSyntax(const Option& option) {
    const std::string parts = fmt::to_string(fmt::join(option.parts, std::string_view(&option.separator, 1)));
    std::string choices = fmt::to_string(fmt::join(option.choices, "|"));
    switch (option.type) {
        case OptionType::choice:
            return choices;
        case OptionType::number:
            return (option.limits.whole ? "N" : "NUMBER") + (choices.empty() ? "" : "|" + choices);
        case OptionType::numbers:
            return option.onePartForAll ? "NUMBER|" + parts : parts;
        case OptionType::file:
            return choices.empty() ? "FILE" : choices + "|FILE";
        case OptionType::numberOrFile:
            return "NUMBER|FILE";
        case OptionType::anglesOrFile:
            return parts + "|FILE";
        case OptionType::indexList:
            return "LIST";
        case OptionType::byteCount:
            return "SIZE";
        case OptionType::folder:
            return "FOLDER";
        case OptionType::device:
            return "auto|cpu|cuda|cuda:N,...";
    }
    return {};
}

std::string describeDefault(const Option& option) {
    return option.defaultText.empty() ? formatValue(option, option.fallback.value()) : std::string(option.defaultText);
}

std::string describeLimits(const Option& option) {
    if (option.type != OptionType::number && option.type != OptionType::numberOrFile && option.parts.empty()) return {};
    const Limits& limits = option.limits;
    return fmt::format(fmt::runtime(limits.aboveLeast ? "above {:.8g} and up to {:.8g}" : "from {:.8g} to {:.8g}"),
                       limits.least, limits.most);
}

std::string describeConditions(const Option& option, Command command) {
    std::vector<std::string> sentences, excluded;
    for (const Condition& condition : option.conditions) {
        if (!findOption(condition.option)->belongsTo(command)) continue;
        if (condition.values.empty())
            excluded.push_back(fmt::format("--{}", condition.option));
        else
            sentences.push_back(fmt::format("Only with --{} {}.", condition.option, alternatives(condition.values)));
    }
    if (!excluded.empty()) sentences.push_back(fmt::format("Not with {}.", fmt::join(excluded, " or ")));
    return fmt::to_string(fmt::join(sentences, " "));
}

std::string optionsPage() {
    std::string page(pageHead);
    std::optional<Step> step;
    for (const Option& option : optionTable()) {
        if (std::exchange(step, option.step) != option.step) page += fmt::format("\n## {}\n", stepTitle(option.step));
        page += optionEntry(option);
    }
    return page;
}

}  // namespace tomodesk
