#include "engine/cli/commands.hpp"

int main(int count, char** arguments) {
    return tomodesk::runProgram(std::vector<std::string>(arguments + 1, arguments + count));
}
