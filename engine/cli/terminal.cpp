#include "engine/cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <indicators/progress_bar.hpp>
#include <iostream>

#include "engine/arguments/arguments.hpp"

namespace tomodesk {

constexpr int barSteps = 1000;

struct Terminal::Bar {
    explicit Bar(const std::string& name)
        : stage(name),
          drawn(indicators::option::BarWidth{24}, indicators::option::PrefixText{fmt::format("{:<15}", name)},
                indicators::option::ShowPercentage{true}, indicators::option::ShowElapsedTime{true},
                indicators::option::ShowRemainingTime{true}, indicators::option::MaxProgress{barSteps},
                indicators::option::Stream{std::cerr}) {}

    std::string stage;
    indicators::ProgressBar drawn;
    std::chrono::steady_clock::time_point due;
};

std::string printable(std::string text) {
    text = worded(text, asFlag);
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    return text;
}

Terminal::Terminal() : interactive_(isatty(STDERR_FILENO) != 0) {}

Terminal::~Terminal() = default;

Progress::Listener Terminal::listener() {
    return {.advanced = [this](const std::string& stage, double fraction) { draw(stage, fraction); },
            .warned =
                [this](const std::string& warning) {
                    if (!muted_) print("warning: " + warning);
                }};
}

void Terminal::print(const std::string& line) {
    if (bar_) std::cerr << "\r\033[K";
    std::cerr << printable(line) << '\n';
}

void Terminal::clear() {
    if (bar_) std::cerr << "\r\033[K" << std::flush;
    bar_.reset();
}

void Terminal::draw(const std::string& stage, double fraction) {
    if (!interactive_ || muted_) return;
    if (!bar_ || bar_->stage != stage || fraction == 0) {
        clear();
        bar_ = std::make_unique<Bar>(stage);
    }
    const auto now = std::chrono::steady_clock::now();
    if (now < bar_->due) return;
    bar_->due = now + std::chrono::milliseconds(100);
    // A bar that reaches its end stays on the screen.
    bar_->drawn.set_progress(std::min(static_cast<int>(fraction * barSteps), barSteps - 1));
}

}  // namespace tomodesk
