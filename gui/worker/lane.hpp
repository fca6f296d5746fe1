#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <QString>
#include <QThreadPool>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "kernels/base/progress.hpp"

namespace tomodesk::gui {

/// A worker thread that runs tasks one at a time, in order. Every member but `post` is for the main thread.
class Lane : public QObject {
    Q_OBJECT

public:
    /// What a task leaves for the main thread to do. It may be empty.
    using Then = std::function<void()>;

    struct Task {
        /// A newer task with the same key replaces this one. Tasks without a key are never replaced.
        QString key;
        std::function<Then(Progress&)> work;
        std::function<void(const QString& reason)> failed;
        /// Once started it runs to its end although replaced, so that a stream of requests still shows results.
        bool finishes = false;
    };

    struct Status {
        QString stage;
        double fraction = 0;
        std::optional<double> secondsLeft;  ///< of the stage
    };

    Lane();
    /// Stops the running task and waits for it.
    ~Lane() override;

    void submit(Task task);
    /// Takes back the tasks with this key that have not started, and says whether there was one.
    bool withdraw(const QString& key);
    /// Nothing more is heard of tasks with this key.
    void cancel(const QString& key);
    void cancelAll();
    /// Asks the running task to stop. What it still returns is delivered.
    void stop();
    void setPaused(bool paused);
    /// Lets go of `object` on the worker, since freeing gigabytes takes time.
    void dispose(std::shared_ptr<const void> object);
    /// For the running task: has the main thread do `then`, unless the task is cancelled by that time.
    void post(Then then);
    /// For the running task too: reports for work that has a Progress of its own.
    void report(const std::string& stage, double fraction);

    bool busy() const { return running_ != nullptr || !waiting_.empty(); }
    /// Whether a task with this key is running or waiting.
    bool holds(const QString& key) const;
    bool paused() const { return paused_; }
    /// Of the running task.
    double secondsBusy() const { return running_ ? taskClock_.elapsed() / 1e3 : 0; }
    const Status& status() const { return status_; }

Q_SIGNALS:
    /// `busy`, `paused` or `status` has changed.
    void changed();
    void warned(const QString& warning);
    void iterated(double residual);

private:
    struct Running;

    void startNext();
    void finish(const Then& then);
    void advance(const QString& stage, double fraction);
    void abandonRunning();

    std::deque<Task> waiting_;
    std::shared_ptr<Running> running_;
    Status status_;
    bool paused_ = false;
    QElapsedTimer taskClock_, speedClock_;
    double speedStart_ = 0;
    QThreadPool thread_;
};

}  // namespace tomodesk::gui
