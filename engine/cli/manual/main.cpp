// Run by the build: writes the man page and the completions below the folder `share` that it is given.
#include <iostream>

#include "engine/cli/manual/manual.hpp"
#include "engine/io/atomic_file.hpp"

int main(int count, char** arguments) try {
    using namespace tomodesk;
    if (count != 2) throw InputError("usage: write-manual FOLDER");
    const std::vector<Subcommand> commands = subcommands();
    for (const auto& [name, text] : {std::pair{"man/man1/tomodesk.1", manPage(commands)},
                                     {"bash-completion/completions/tomodesk", bashCompletion(commands)},
                                     {"zsh/site-functions/_tomodesk", zshCompletion(commands)},
                                     {"fish/vendor_completions.d/tomodesk.fish", fishCompletion(commands)}}) {
        const std::filesystem::path file = std::filesystem::path(arguments[1]) / name;
        std::filesystem::create_directories(file.parent_path());
        writeFile(file, text, true);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
