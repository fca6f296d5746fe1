#include "engine/arguments/arguments.hpp"

#include <CLI/CLI.hpp>

#include "engine/geometry/keys.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {
namespace {

CLI::Option* addValue(CLI::App& app, std::string_view name, const std::string& syntax, const std::string& help) {
    return app.add_option(asFlag(name), CLI::callback_t(), help)->option_text(syntax)->type_name("value")->take_last();
}

void declare(CLI::App& app, const Usage& usage) {
    app.allow_extras();
    app.set_version_flag("--version", fmt::format("tomodesk {}\n", version()));
    app.get_formatter()->column_width(36);
    if (!usage.inputName.empty()) {
        CLI::Option* input = app.add_option(usage.inputName, CLI::callback_t(), usage.inputHelp);
        if (usage.joins) input->expected(1, -1)->allow_extra_args()->take_all();
    }
    if (!usage.restName.empty())
        app.add_option(usage.restName, CLI::callback_t(), usage.restHelp)
            ->expected(1, -1)
            ->allow_extra_args()
            ->take_all();
    for (const Flag& flag : usage.flags) {
        if (flag.valueName.empty())
            app.add_flag("--" + flag.name)->description(flag.help)->disable_flag_override();
        else
            addValue(app, flag.name, flag.valueName, flag.help + (flag.required ? " Required." : ""));
    }
    for (const Option& each : optionTable())
        if (usage.takes(each))
            addValue(app, each.name, valueNameOf(each), helpOf(each, *usage.command))
                ->group(std::string(stepTitle(each.step)));
}

[[noreturn]] void refuseExtra(const Usage& usage, const std::string& word) {
    if (!word.starts_with('-'))
        throw InputError(
            "unexpected argument '{}'. Quote a name that holds spaces, and give a folder rather than its "
            "files. See {} --help.",
            word, usage.program);
    const std::string flag = word.substr(0, word.find('='));
    const std::string name = flag.substr(std::min(flag.find_first_not_of('-'), flag.size()));
    if (flag.starts_with("--") && findOption(name))
        throw OptionError(option(name), "{} doesn't take this option", usage.program);
    std::vector<std::string_view> known;
    known.reserve(usage.flags.size() + optionTable().size());
    for (const Flag& each : usage.flags) known.emplace_back(each.name);
    for (const Option& each : optionTable())
        if (usage.takes(each)) known.push_back(each.name);
    throw InputError("unknown option {}.{} See {} --help.", flag, suggestion(name, known), usage.program);
}

std::optional<std::string> given(const CLI::App& app, const std::string& name) {
    const CLI::Option* parsed = app.get_option_no_throw(name);
    if (parsed == nullptr || parsed->count() == 0) return std::nullopt;
    const std::string& text = parsed->results().back();
    // The parser would take the next flag for a value that was left out.
    if (name.starts_with("--") && text.starts_with("--")) throw InputError("{} needs a value, before {}", name, text);
    return text;
}

Job jobAt(const Usage& usage, const std::string& input) {
    for (const Command onImages : {Command::project, Command::backproject, Command::measure, Command::convert})
        if (usage.command == onImages) return Job(input);
    Job job = openJob(input);
    if (usage.command != Command::matrix) return job;
    // How a job corrects and reconstructs its scan has no bearing on its matrix.
    for (const Option& each : optionTable())
        if (!each.belongsTo(Command::matrix)) job.unset(each);
    return job;
}

Job jobOfScans(const Usage& usage, const std::vector<std::string>& scans) {
    for (const std::string& scan : scans)
        if (std::error_code absent; !std::filesystem::exists(scan, absent))
            throw InputError(
                "unexpected argument '{}': there is no such scan to join. Quote a name that holds spaces. See {} "
                "--help.",
                scan, usage.program);
    return Job().setScans(std::vector<std::filesystem::path>(scans.begin(), scans.end()));
}

void overlayOptions(const CLI::App& app, Arguments& arguments) {
    Edits edits;
    for (const Option& each : optionTable())
        if (const auto text = given(app, asFlag(each.name))) edits[each] = *text;
    overlay(arguments.typed, edits);
    arguments.warnings = overlay(arguments.job, edits);
}

}  // namespace

std::string helpOf(const Option& option, Command command) {
    std::string help(option.help);
    if (option.choices.size() > 4) help += fmt::format(" One of {}.", alternatives(option.choices));
    if (!option.unit.empty()) help += fmt::format(" In {}.", option.unit);
    const bool ofVolume = command == Command::convert &&
                          (option == keys::size || option == keys::voxelSize || option == keys::volumeCenter);
    help += fmt::format(" Default: {}.", ofVolume ? "the volume's own, after any turn" : describeDefault(option));
    if (const std::string conditions = describeConditions(option, command); !conditions.empty())
        help += " " + conditions;
    return help;
}

std::string valueNameOf(const Option& option) {
    return option.choices.size() > 4 ? "NAME" : valueSyntax(option);
}

Arguments parseArguments(const Usage& usage, std::span<const std::string> words) {
    CLI::App app(usage.summary, usage.program);
    declare(app, usage);
    Arguments arguments;
    try {
        app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::CallForHelp&) {
        return {.answer = app.help() + (usage.examples.empty() ? "" : "\nExamples:\n" + usage.examples)};
    } catch (const CLI::CallForVersion& answer) {
        return {.answer = answer.what()};
    } catch (const CLI::ParseError& error) {
        throw InputError("{}. See {} --help.", error.what(), usage.program);
    }
    for (const CLI::Option* each : app.get_options()) given(app, each->get_name());
    for (const std::string& word : app.remaining())
        if (word != "--") refuseExtra(usage, word);

    if (!usage.inputName.empty()) arguments.input = given(app, usage.inputName).value_or("");
    if (usage.joins && app.count(usage.inputName) > 1) {
        const std::vector<std::string>& scans = app.get_option(usage.inputName)->results();
        arguments.job = jobOfScans(usage, scans);
        arguments.input = scans.front();
    } else if (!arguments.input.empty())
        arguments.job = jobAt(usage, arguments.input);
    else if (!usage.inputName.empty() && usage.inputRequired)
        throw InputError("{} is missing. See {} --help.", usage.inputName, usage.program);
    if (!usage.restName.empty()) {
        arguments.rest = app.get_option(usage.restName)->results();
        if (arguments.rest.empty()) throw InputError("{} is missing. See {} --help.", usage.restName, usage.program);
    }
    for (const Flag& flag : usage.flags) {
        const auto text = given(app, "--" + flag.name);
        if (text == "" || (!text && flag.required)) throw InputError("--{} {} is missing", flag.name, flag.valueName);
        if (text) arguments.flags[flag.name] = flag.valueName.empty() ? "" : *text;
    }
    overlayOptions(app, arguments);
    return arguments;
}

}  // namespace tomodesk
