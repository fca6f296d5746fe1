// The option table in words.
#include <fmt/ranges.h>

#include <array>
#include <ranges>

#include "engine/arguments/arguments.hpp"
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

std::string shellWord(std::string_view text) {
    constexpr std::string_view safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,:/";
    if (!text.empty() && text.find_first_not_of(safe) == text.npos) return std::string(text);
    std::string quoted = "'";
    for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
    return quoted + "'";
}

}  // namespace

std::string_view stepTitle(Step step) {
    constexpr std::array titles{"Without a scan", "Scan",   "Geometry", "Alignment",    "Correction",
                                "Reconstruction", "Output", "Shape",    "Segmentation", "Other"};
    return titles.at(static_cast<int>(step));
}

std::string describeConditions(const Option& option, Command command) {
    std::vector<std::string> sentences, excluded;
    for (const Condition& condition : conditionsOf(option)) {
        if (!condition.option->belongsTo(command)) continue;
        if (condition.values.empty())
            excluded.push_back(fmt::format("--{}", condition.option->name));
        else
            sentences.push_back(
                fmt::format("Only with --{} {}.", condition.option->name, alternatives(condition.values)));
    }
    if (!excluded.empty()) sentences.push_back(fmt::format("Not with {}.", fmt::join(excluded, " or ")));
    return fmt::to_string(fmt::join(sentences, " "));
}

std::string asFlag(std::string_view name) {
    return fmt::format("--{}", name);
}

std::string commandLine(const Job& job, const std::filesystem::path& output) {
    std::string line = "tomodesk reconstruct " + shellWord(job.scan().string());
    for (std::size_t k = 1; k < job.inputs.size(); ++k) line += " " + shellWord(job.inputs[k].file.string());
    for (const Option& each : optionTable())
        if (job.has(each)) line += fmt::format(" --{}={}", each.name, shellWord(job.text(each)));
    return line + " --output=" + shellWord(output.string());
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
