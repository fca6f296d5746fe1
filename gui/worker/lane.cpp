#include "gui/worker/lane.hpp"

#include <algorithm>
#include <new>

#include "gui/worker/engine_text.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk::gui {

struct Lane::Running {
    Running(const Task& task, Progress::Listener listener)
        : key(task.key), finishes(task.finishes), progress(std::move(listener)) {}

    QString key;
    bool finishes;
    bool abandoned = false;
    Progress progress;
};

namespace {

Lane::Then attempt(Lane::Task task, Progress& progress) {
    QString reason;
    try {
        return std::exchange(task.work, {})(progress);
    } catch (const Stopped&) {
        return {};
    } catch (const std::bad_alloc&) {
        reason = "There is not enough memory. Choose a smaller region or larger voxels, or bin the projections.";
    } catch (const std::exception& error) {
        reason = qt(error.what());
    }
    if (!task.failed) return {};
    return [failed = std::move(task.failed), reason] { failed(reason); };
}

}  // namespace

Lane::Lane() {
    thread_.setMaxThreadCount(1);
    thread_.setExpiryTimeout(-1);
}

Lane::~Lane() {
    abandonRunning();
    thread_.waitForDone();
}

void Lane::submit(Task task) {
    if (!task.key.isEmpty()) {
        withdraw(task.key);
        if (running_ && running_->key == task.key && !running_->finishes) abandonRunning();
    }
    waiting_.push_back(std::move(task));
    startNext();
}

bool Lane::withdraw(const QString& key) {
    return std::erase_if(waiting_, [&](const Task& task) { return task.key == key; }) > 0;
}

bool Lane::holds(const QString& key) const {
    return (running_ && running_->key == key) || std::ranges::count(waiting_, key, &Task::key) > 0;
}

void Lane::cancel(const QString& key) {
    withdraw(key);
    if (running_ && running_->key == key) abandonRunning();
}

void Lane::cancelAll() {
    waiting_.clear();
    abandonRunning();
}

void Lane::abandonRunning() {
    if (!running_) return;
    running_->abandoned = true;
    stop();
}

void Lane::stop() {
    if (running_) running_->progress.requestStop();
}

void Lane::setPaused(bool paused) {
    if (!running_) return;
    paused_ = paused;
    running_->progress.setPaused(paused);
    speedClock_.start();
    speedStart_ = status_.fraction;
    Q_EMIT changed();
}

void Lane::dispose(std::shared_ptr<const void> object) {
    thread_.start([object = std::move(object)]() mutable { object.reset(); });
}

void Lane::post(Then then) {
    // Events arrive in order, so the task that posts is still the running one.
    const auto deliver = [this, then = std::move(then)] {
        if (!running_->abandoned) then();
    };
    QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
}

void Lane::report(const std::string& stage, double fraction) {
    post([=, this] { advance(QString::fromStdString(stage), fraction); });
}

void Lane::startNext() {
    if (running_ || waiting_.empty()) return;
    Task task = std::move(waiting_.front());
    waiting_.pop_front();
    Progress::Listener listener{[this](const std::string& stage, double fraction) { report(stage, fraction); },
                                [this](const std::string& warning) { post([=, this] { Q_EMIT warned(qt(warning)); }); },
                                [this](double residual) { post([=, this] { Q_EMIT iterated(residual); }); }};
    running_ = std::make_shared<Running>(task, std::move(listener));
    taskClock_.start();
    speedClock_.start();
    speedStart_ = 0;
    thread_.start([this, running = running_, task = std::move(task)]() mutable {
        Then then = attempt(std::move(task), running->progress);
        QMetaObject::invokeMethod(this, [this, then = std::move(then)] { finish(then); }, Qt::QueuedConnection);
    });
    Q_EMIT changed();
}

void Lane::finish(const Then& then) {
    const bool wanted = !running_->abandoned;
    running_.reset();
    status_ = {};
    paused_ = false;
    if (wanted && then) then();
    startNext();
    Q_EMIT changed();
}

void Lane::advance(const QString& stage, double fraction) {
    if (stage != status_.stage || fraction < status_.fraction) {
        speedClock_.start();
        speedStart_ = fraction;
    }
    status_ = {stage, fraction, {}};
    constexpr double steadyAfterSeconds = 0.5;
    const double seconds = speedClock_.elapsed() / 1e3;
    if (seconds > steadyAfterSeconds && fraction > speedStart_)
        status_.secondsLeft = seconds * (1 - fraction) / (fraction - speedStart_);
    Q_EMIT changed();
}

}  // namespace tomodesk::gui
