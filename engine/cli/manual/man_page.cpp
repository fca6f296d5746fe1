
#include "engine/cli/manual/manual.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {
namespace {

constexpr std::string_view head = R"(.SH NAME
tomodesk \- reconstruct CT scans
.SH DESCRIPTION
.B tomodesk
reconstructs parallel, fan and cone-beam scans on an NVIDIA GPU or the CPU.
Lengths are in mm, angles in degrees and volumes in attenuation per mm.
An option overrides what the scan's file or the job says, and the value
.B default
removes one of the job's.
An output appears whole or not at all.
)";

constexpr std::string_view tail = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
A failure that is not the input's.
.TP
.B 2
Bad input; the message names the file or the option.
.TP
.B 130
Interrupted.
.SH SEE ALSO
.B tomodesk\-gui
is the window, and takes the options of
.BR reconstruct .
The manual is installed in
.IR share/doc/tomodesk .
)";

/// A line that roff prints as it stands, so that it can be pasted into a shell.
std::string literal(std::string_view text) {
    std::string line = "\\&";
    for (const char letter : text) {
        if (letter == '\\')
            line += "\\e";
        else if (letter == '\'')
            line += "\\(aq";
        else
            line += escaped({&letter, 1}, "-");
    }
    return line;
}

std::string entry(const std::string& bold, const std::string& italic, const std::string& help) {
    return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", literal(bold), literal(italic), literal(help));
}

std::string entry(const Parameter& parameter, const std::string& more = {}) {
    return entry("--" + parameter.name, parameter.valueName, parameter.help + more);
}

std::string synopsis(const Usage& usage) {
    std::string line;
    if (!usage.inputName.empty()) line += usage.inputRequired ? " " + usage.inputName : " [" + usage.inputName + "]";
    if (!usage.restName.empty()) line += " " + usage.restName + "...";
    for (const Flag& flag : usage.flags)
        if (flag.required) line += fmt::format(" --{} {}", flag.name, flag.valueName);
    return fmt::format("\\fB{}\\fR{} [options]\n", usage.program, literal(line));
}

std::string commandSection(const Subcommand& command) {
    const Usage& usage = command.usage;
    std::string text = fmt::format(".SS {}\n{}.PP\n{}\n", command.name, synopsis(usage), literal(usage.summary));
    if (!usage.inputName.empty()) text += entry(usage.inputName, "", usage.inputHelp);
    if (!usage.restName.empty()) text += entry(usage.restName, "", usage.restHelp);
    for (const Flag& flag : usage.flags) text += entry(parameterOf(flag));
    text += ".PP\n.EX\n";
    for (const std::string_view line : splitWords(usage.examples, "\n")) text += literal(line) + "\n";
    return text + ".EE\n";
}

std::string optionSections(std::span<const Subcommand> commands) {
    std::string text;
    std::optional<Step> step;
    for (const Option& option : optionTable()) {
        if (std::exchange(step, option.step) != option.step) text += fmt::format(".SS {}\n", stepTitle(option.step));
        std::vector<std::string_view> takers;
        for (const Subcommand& command : commands)
            if (command.usage.takes(option)) takers.push_back(command.name);
        text += entry(parameterOf(option, option.commands.front()), fmt::format(" For {}.", alternatives(takers)));
    }
    return text;
}

}  // namespace

std::string manPage(std::span<const Subcommand> commands) {
    std::string page =
        fmt::format(".TH TOMODESK 1 \"\" \"tomodesk {}\"\n.nh\n.ad l\n{}.SH COMMANDS\n", version(), head);
    for (const Subcommand& command : commands) page += commandSection(command);
    return fmt::format("{}.SH OPTIONS\n{}{}", page, optionSections(commands), tail);
}

}  // namespace tomodesk
