// Standard error: warnings, and a progress bar if it is a terminal.
#pragma once

#include <memory>
#include <string>

#include "kernels/base/progress.hpp"

namespace tomodesk {

/// With a question mark for each control character, so that a file's name or metadata can't steer the terminal.
std::string printable(std::string text);

class Terminal {
public:
    Terminal();
    ~Terminal();

    /// For a Progress that does not outlive this.
    Progress::Listener listener();
    /// Takes the bar away, then prints one line.
    void print(const std::string& line);
    void clear();
    /// Shows no more warnings and no bar.
    void mute() { muted_ = true; }

private:
    struct Bar;

    void draw(const std::string& stage, double fraction);

    bool interactive_, muted_ = false;
    std::unique_ptr<Bar> bar_;
};

}  // namespace tomodesk
