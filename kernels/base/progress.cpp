#include "kernels/base/progress.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "kernels/base/errors.hpp"

namespace tomodesk {

Progress::Part::Part(Progress& progress, double from, double to) : progress_(progress) {
    const std::scoped_lock lock(progress.mutex_);
    outer_ = progress.part_;
    progress.part_ = {std::lerp(outer_.first, outer_.second, from), std::lerp(outer_.first, outer_.second, to)};
}

Progress::Part::~Part() {
    const std::scoped_lock lock(progress_.mutex_);
    progress_.part_ = outer_;
}

void Progress::checkpoint() const {
    // Polled, because a signal handler may set the flags but can't notify.
    while (paused_ && !stop_) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (stop_) throw Stopped();
    if (leader_ != nullptr) leader_->checkpoint();
}

void Progress::advance(double fraction) {
    {
        const std::scoped_lock lock(mutex_);
        constexpr double visibleChange = 1e-3;
        const double overall = std::lerp(part_.first, part_.second, std::clamp(fraction, 0.0, 1.0));
        if (overall >= reported_ + visibleChange || (overall == 1 && reported_ < 1)) {
            reported_ = overall;
            if (listener_.advanced) listener_.advanced(stage_, overall);
        }
    }
    checkpoint();
}

void Progress::beginStage(const std::string& name) {
    {
        const std::scoped_lock lock(mutex_);
        const auto now = Clock::now();
        seconds_ = secondsUntil(now);
        stage_ = name;
        stageStart_ = now;
        reported_ = 0;
        if (listener_.advanced) listener_.advanced(stage_, 0);
    }
    checkpoint();
}

void Progress::warn(const std::string& warning) {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::find(warnings_, warning) != warnings_.end()) return;
    warnings_.push_back(warning);
    if (listener_.warned) listener_.warned(warning);
}

void Progress::addResidual(double residual) {
    const std::scoped_lock lock(mutex_);
    residuals_.push_back(residual);
    if (listener_.iterated) listener_.iterated(residual);
}

std::vector<std::string> Progress::warnings() const {
    const std::scoped_lock lock(mutex_);
    return warnings_;
}

std::vector<double> Progress::residuals() const {
    const std::scoped_lock lock(mutex_);
    return residuals_;
}

std::vector<std::pair<std::string, double>> Progress::seconds() const {
    const std::scoped_lock lock(mutex_);
    return secondsUntil(Clock::now());
}

std::vector<std::pair<std::string, double>> Progress::secondsUntil(Clock::time_point now) const {
    auto all = seconds_;
    if (stage_.empty()) return all;
    auto entry = std::ranges::find(all, stage_, &std::pair<std::string, double>::first);
    if (entry == all.end()) entry = all.insert(entry, {stage_, 0});
    entry->second += std::chrono::duration<double>(now - stageStart_).count();
    return all;
}

}  // namespace tomodesk
