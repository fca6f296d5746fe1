#include "engine/cli/manual/manual.hpp"

namespace tomodesk {

std::string Parameter::brief() const {
    return help.substr(0, help.ends_with('.') ? std::min(help.find(". "), help.size() - 1) : help.find(". "));
}

Parameter parameterOf(const Flag& flag) {
    const bool path = !flag.valueName.empty() && flag.valueName != "NUMBER" && flag.valueName != "SECONDS";
    return {flag.name, flag.valueName, flag.help, {}, path};
}

Parameter parameterOf(const Option& option, Command command) {
    using enum OptionType;
    const OptionType type = option.type;
    return {std::string(option.name), valueNameOf(option), helpOf(option, command),
            type == device ? std::vector<std::string_view>{"auto", "cpu", "cuda"} : option.choices,
            type == file || type == numberOrFile || type == anglesOrFile || type == folder};
}

std::vector<Parameter> parametersOf(const Usage& usage) {
    std::vector<Parameter> all{{"help", "", "Lists the command's options."}};
    for (const Flag& flag : usage.flags) all.push_back(parameterOf(flag));
    for (const Option& option : optionTable())
        if (usage.takes(option)) all.push_back(parameterOf(option, *usage.command));
    return all;
}

std::string escaped(std::string_view text, std::string_view letters, std::string_view before) {
    std::string result;
    for (const char letter : text) {
        if (letters.find(letter) != letters.npos) result += before;
        result += letter;
    }
    return result;
}

}  // namespace tomodesk
