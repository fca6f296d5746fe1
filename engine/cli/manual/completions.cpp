#include <fmt/ranges.h>

#include <ranges>

#include "engine/cli/manual/manual.hpp"

namespace tomodesk {
namespace {

std::string zshQuoted(std::string_view text) {
    return "'" + escaped(text, "'", R"('\')") + "'";
}

std::string zshSpecification(const Parameter& parameter) {
    const std::string brief = escaped(parameter.brief(), R"([]\)");
    if (parameter.valueName.empty()) return zshQuoted(fmt::format("--{}[{}]", parameter.name, brief));
    std::string action = parameter.choices.empty() ? " " : fmt::format("({})", fmt::join(parameter.choices, " "));
    if (parameter.path)
        action = parameter.choices.empty() ? "_files"
                                           : fmt::format("{{compadd {}; _files}}", fmt::join(parameter.choices, " "));
    return zshQuoted(fmt::format("--{}=[{}]:{}:{}", parameter.name, brief, escaped(parameter.valueName, ":"), action));
}

std::string fishQuoted(std::string_view text) {
    return "'" + escaped(text, R"('\)") + "'";
}

}  // namespace

std::string bashCompletion(std::span<const Subcommand> commands) {
    std::string cases;
    for (const Subcommand& command : commands) {
        std::string flags;
        for (const Parameter& each : parametersOf(command.usage)) {
            flags += " --" + each.name;
            if (each.valueName.empty()) continue;
            cases += fmt::format("    '{} --{}') words='{}'{} ;;\n", command.name, each.name,
                                 fmt::join(each.choices, " "), each.path ? " files=yes" : "");
        }
        cases += fmt::format("    '{} '*) [[ $word == -* ]] && words='{}' || files={} ;;\n", command.name, flags,
                             command.usage.inputName.empty() ? "" : "yes");
    }
    return fmt::format(R"(# Made from tomodesk's option table.
_tomodesk() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words='' files=''
    # Bash splits --name=value into three words.
    if [[ $word == = ]]; then word=''; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
    case $( ((COMP_CWORD == 1)) || echo "${{COMP_WORDS[1]}} $before") in
    '') words='{} --help --version' ;;
{}    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if [[ -n $files ]]; then
        # Bash offers files only if there is no other reply.
        [[ -n $word ]] || COMPREPLY=()
        compopt -o default
    fi
}}
complete -F _tomodesk tomodesk
)",
                       fmt::join(std::views::transform(commands, &Subcommand::name), " "), cases);
}

std::string zshCompletion(std::span<const Subcommand> commands) {
    std::string names, cases;
    for (const Subcommand& command : commands) {
        names += "\n    " + zshQuoted(fmt::format("{}:{}", command.name, command.usage.summary));
        cases += fmt::format("{}) _arguments", command.name);
        for (const Parameter& each : parametersOf(command.usage)) cases += " \\\n    " + zshSpecification(each);
        cases += command.usage.inputName.empty() ? " ;;\n" : " \\\n    '*:file:_files' ;;\n";
    }
    return fmt::format(R"(#compdef tomodesk
# Made from tomodesk's option table.
local -a verbs=({})
if ((CURRENT == 2)); then
    _describe command verbs
    return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                       names, cases);
}

std::string fishCompletion(std::span<const Subcommand> commands) {
    std::string script = R"(# Made from tomodesk's option table.
function __tomodesk_runs
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
)";
    for (const Subcommand& command : commands) {
        script += fmt::format("complete -c tomodesk -n __tomodesk_runs -f -a {} -d {}\n", command.name,
                              fishQuoted(command.usage.summary));
        for (const Parameter& each : parametersOf(command.usage)) {
            script += fmt::format("complete -c tomodesk -n '__tomodesk_runs {}' -l {} -d {}", command.name, each.name,
                                  fishQuoted(each.brief()));
            if (!each.valueName.empty()) script += each.path ? " -r" : " -x";
            script += each.choices.empty() ? "\n" : fmt::format(" -a '{}'\n", fmt::join(each.choices, " "));
        }
    }
    return script;
}

}  // namespace tomodesk
