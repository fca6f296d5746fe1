#pragma once

#include <QList>
#include <QSet>

#include "engine/run/runner.hpp"
#include "gui/model/messages.hpp"
#include "gui/model/result.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

/// The reconstruction that is running, those that wait, and the volumes at hand.
class Runs : public QObject {
    Q_OBJECT

public:
    struct Run {
        std::shared_ptr<const LoadedScan> scan;
        /// Where the volume is written once it is complete; may be empty.
        std::filesystem::path output;
        /// Of its result.
        int id = 0;

        QString name() const;
    };

    explicit Runs(Messages& messages);

    /// Starts at once if nothing is running.
    void enqueue(const std::shared_ptr<const LoadedScan>& scan, const std::filesystem::path& output = {});
    void dequeue(qsizetype index, qsizetype count = 1);
    /// Ends the current run, and keeps what it has computed.
    void stop();
    const QList<Run>& queue() const { return queue_; }
    const std::optional<Run>& current() const { return current_; }
    /// Of the current run.
    const std::vector<double>& residuals() const { return residuals_; }
    /// The latest run's result, if `job` is that run's but for `iterations` and there is something left to do.
    ResultPointer resumable(const Job& job) const;
    /// Goes on with the latest run. `scan` may ask for more iterations.
    void goOn(const std::shared_ptr<const LoadedScan>& scan);

    /// Asks for a forecast, which comes once no run is in the way.
    void plan(const std::shared_ptr<const LoadedScan>& scan);
    const std::optional<Forecast>& forecast() const { return forecast_; }
    /// Why there is none, such as too little disk; may be empty.
    const QString& objection() const { return objection_; }

    const QList<ResultPointer>& results() const { return results_; }
    /// Null if there is none.
    ResultPointer find(int id) const;
    /// Gives it an id, which it returns.
    int adopt(Result result, bool saved = true);
    void rename(int id, const QString& name);
    void discard(int id);
    /// A `file` holds just its values.
    void markSaved(const Result& result, const std::filesystem::path& file = {});
    bool isSaved(int id) const { return saved_.contains(id); }
    bool hasUnsaved() const;

    Lane& lane() { return lane_; }
    /// Makes the results' reduced copies.
    Lane& summaryLane() { return summaries_; }

Q_SIGNALS:
    void changed();
    /// The first slices of a result are there.
    void appeared(int id);
    void completed(const tomodesk::gui::ResultPointer& result, const std::filesystem::path& output);

private:
    void startNext();
    void finish(const ResultPointer& result, const QString& device);
    void summarise(const ResultPointer& result);
    void endRun();
    void edit(int id, const std::function<void(Result&)>& change);
    void store(const ResultPointer& result);

    Messages& messages_;
    QList<Run> queue_;
    std::optional<Run> current_;
    bool currentAppeared_ = false;
    std::vector<double> residuals_;
    QList<ResultPointer> results_;
    QSet<int> saved_;
    int lastId_ = 0, latestRun_ = 0;
    std::shared_ptr<const LoadedScan> planned_;
    std::optional<Forecast> forecast_;
    QString objection_;
    QElapsedTimer clock_;
    PerOpening<Runner> runner_{Runner(Runner::Use::interactive, Search::done)};
    Lane lane_, summaries_;
};

}  // namespace tomodesk::gui
