#include "engine/api/jobs.hpp"

#include <array>

#include "engine/job/options/arguments.hpp"
#include "engine/operator/budget.hpp"

namespace tomodesk::api {
namespace {

bool givesShape(const Option& option) {
    return option.name == "detector" || option.name == "views";
}

bool mayBeFile(const Option& option) {
    using enum OptionType;
    return option.type == file || option.type == numberOrFile || option.type == anglesOrFile;
}

std::string textOf(const Option& option, const Value& value, Call& call) {
    if (const auto* text = ValueReader::as<std::string>(value)) return *text;
    if (const auto* images = ValueReader::as<ConstArray>(value))
        return call.spool.write(option, *images, call.progress);
    if (const auto* numbers = ValueReader::as<Numbers>(value); numbers != nullptr && mayBeFile(option))
        return call.spool.write(option, *numbers, call.progress);
    return formatValue(option, plainValue(option, value));
}

Job savedJob(const std::filesystem::path& path) {
    return isJobFile(path) ? openJob(path) : Job();
}

/// Enough of a job to tell which options apply: no array is written.
Job outline(Job job, const Options& options) {
    for (const auto& [name, value] : options) {
        const auto* text = ValueReader::as<std::string>(value);
        if (text != nullptr && *text == "default")
            job.unset(name);
        else if (text == nullptr && mayBeFile(option(name)))
            job.set(name, std::filesystem::path("/array"));
        else
            job.set(name, plainValue(option(name), value));
    }
    return job;
}

std::filesystem::path scratchOf(const std::filesystem::path& path, const Options& options) {
    const auto given = options.find("scratch");
    const Job job = given == options.end() ? savedJob(path) : outline({}, Options{*given});
    return job.has("scratch") ? std::get<std::filesystem::path>(*job.find("scratch")) : Budget::usualScratch();
}

}  // namespace

bool takes(Taker taker, const Option& option) {
    const bool geometric = option.step == Step::geometry || option.step == Step::align || givesShape(option);
    if (taker == Taker::geometry) return geometric;
    if (taker == Taker::projector) return option.step == Step::reconstruct && option.belongsTo(Command::backproject);
    return geometric || (option.belongsTo(Command::reconstruct) && option.step != Step::output);
}

void checkNames(Taker taker, const Options& options) {
    constexpr std::array takers{"a geometry", "a projector", "a scan"};
    for (const auto& [name, value] : options) {
        Job().unset(name);  // refuses an unknown name
        if (!takes(taker, option(name)))
            throw OptionError(name, "{} doesn't take this option", takers.at(static_cast<int>(taker)));
    }
}

Options overlaid(const std::filesystem::path& path, std::span<const Options> layers, Progress& progress) {
    Options all = layers.front();
    const Job saved = savedJob(path);
    for (const Options& layer : layers.subspan(1)) {
        const Job before = outline(saved, all);
        const Job sound = withoutUnavailable(before), remaining = withoutUnavailable(outline(before, layer));
        for (auto& [name, value] : all) {
            if (layer.contains(name) || !sound.has(name) || remaining.has(name)) continue;
            value = "default";
            progress.warn(fmt::format("The scan's --{} is left out, since the options given rule it out.", name));
        }
        for (const auto& [name, value] : layer) all[name] = value;
    }
    return all;
}

Job makeJob(Command command, const std::filesystem::path& path, const Options& options, Call& call) {
    call.spool.setScratch(scratchOf(path, options));
    std::vector<std::string> words;
    if (!path.empty()) words.push_back(path);
    for (const auto& [name, value] : options) {
        if (command == Command::reconstruct && givesShape(option(name))) continue;
        const std::string text = textOf(option(name), value, call);
        if (text.empty()) throw OptionError(name, "expected {}, not empty text", valueSyntax(option(name)));
        words.push_back(fmt::format("--{}={}", name, text));
    }
    const Arguments parsed = parseArguments({.program = "tomodesk", .command = command, .inputRequired = false}, words);
    for (const std::string& warning : parsed.warnings) call.progress.warn(warning);
    return parsed.job;
}

tomodesk::Value plainValue(const Option& option, const Value& value) {
    if (const auto* text = ValueReader::as<std::string>(value)) return parseValue(option, *text);
    if (const auto* number = ValueReader::as<double>(value)) return checkedValue(option, *number);
    if (const auto* numbers = ValueReader::as<Numbers>(value)) return checkedValue(option, *numbers);
    throw OptionError(option.name, "expected {}, not images", valueSyntax(option));
}

}  // namespace tomodesk::api
