#include "engine/api/call.hpp"

#include <cstdio>
#include <future>
#include <mutex>

namespace tomodesk::api {
namespace {

/// Carries reports from the working threads to the caller's.
class Relay {
public:
    void advance(const std::string& stage, double fraction) {
        const std::scoped_lock lock(mutex_);
        if (stages_.empty() || stages_.back().first != stage) stages_.emplace_back(stage, 0);
        stages_.back().second = fraction;
    }

    void warn(std::string warning) {
        const std::scoped_lock lock(mutex_);
        warnings_.push_back(std::move(warning));
    }

    /// The latest stage stays, so that it is told again even if nothing has changed.
    void tell(const Monitor& monitor) {
        std::unique_lock lock(mutex_);
        const auto warnings = std::exchange(warnings_, {});
        auto stages = stages_;
        if (!stages.empty()) stages_ = {stages.back()};
        lock.unlock();
        for (const std::string& warning : warnings) {
            if (monitor.warning)
                monitor.warning(warning);
            else
                fmt::print(stderr, "tomodesk: warning: {}\n", warning);
        }
        if (stages.empty()) stages.emplace_back("open", 0);
        if (monitor.progress)
            for (const auto& [stage, fraction] : stages) monitor.progress(stage, fraction);
    }

private:
    std::mutex mutex_;
    std::vector<std::pair<std::string, double>> stages_;
    std::vector<std::string> warnings_;
};

}  // namespace

Wording wording = [](std::string_view name) { return fmt::format("--{}", name); };

void run(const Monitor& monitor, const std::function<void(Progress&)>& work) {
    Relay relay;
    Progress progress({.advanced = [&](const std::string& stage, double fraction) { relay.advance(stage, fraction); },
                       .warned = [&](const std::string& warning) { relay.warn(worded(warning, wording)); }});
    // Its destructor waits for the work.
    std::future<void> done = std::async(std::launch::async, [&] { work(progress); });
    try {
        while (done.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) relay.tell(monitor);
        relay.tell(monitor);
    } catch (...) {
        progress.requestStop();
        throw;
    }
    try {
        done.get();
    } catch (const InputError& error) {
        throw std::invalid_argument(worded(error.what(), wording));
    } catch (const OutOfDeviceMemory& error) {
        throw OutOfDeviceMemory(worded(error.what(), wording));
    }
}

}  // namespace tomodesk::api
