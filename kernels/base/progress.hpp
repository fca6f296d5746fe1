#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace tomodesk {

/// How long work reports to its caller and learns that it should pause or stop. Any thread may call any member,
/// except that one thread makes the stages and the parts.
class Progress {
public:
    /// Called on the working threads, one call at a time. A listener must not report to the same Progress.
    struct Listener {
        std::function<void(const std::string& stage, double fraction)> advanced;
        std::function<void(const std::string& warning)> warned;
        std::function<void(double residual)> iterated;
    };

    /// While it lives, fractions from 0 to 1 stand for `from` to `to` of the enclosing work.
    class Part {
    public:
        Part(Progress& progress, double from, double to);
        ~Part();
        Part(const Part&) = delete;
        Part& operator=(const Part&) = delete;

    private:
        Progress& progress_;
        std::pair<double, double> outer_;
    };

    Progress() = default;
    /// It also pauses and stops whenever a `leader` does.
    explicit Progress(Listener listener, const Progress* leader = nullptr)
        : listener_(std::move(listener)), leader_(leader) {}

    /// Safe in a signal handler.
    void requestStop() noexcept { stop_ = true; }
    bool stopRequested() const noexcept { return stop_ || (leader_ != nullptr && leader_->stopRequested()); }
    void setPaused(bool paused) noexcept { paused_ = paused; }

    /// Waits while paused, and throws Stopped if asked to. Cheap enough for every tile.
    void checkpoint() const;
    /// Reports the fraction done, which never falls within a stage; then a checkpoint.
    void advance(double fraction);
    /// Ends the current stage, if any, and starts the clock of `name`.
    void beginStage(const std::string& name);
    /// A repeated warning is reported once.
    void warn(const std::string& warning);
    void addResidual(double residual);

    std::vector<std::string> warnings() const;
    std::vector<double> residuals() const;
    /// Seconds by stage, in the order of first use, with the current stage up to now.
    std::vector<std::pair<std::string, double>> seconds() const;

private:
    using Clock = std::chrono::steady_clock;

    std::vector<std::pair<std::string, double>> secondsUntil(Clock::time_point now) const;

    Listener listener_;
    const Progress* leader_ = nullptr;
    std::atomic<bool> stop_ = false, paused_ = false;
    mutable std::mutex mutex_;
    std::string stage_;
    Clock::time_point stageStart_;
    std::pair<double, double> part_{0, 1};
    double reported_ = 0;
    std::vector<std::string> warnings_;
    std::vector<double> residuals_;
    std::vector<std::pair<std::string, double>> seconds_;
};

}  // namespace tomodesk
