#pragma once

#include <QObject>
#include <QUndoStack>
#include <map>

#include "engine/job/job.hpp"

namespace tomodesk::gui {

/// The job that is being edited, with its history.
class JobDocument : public QObject {
    Q_OBJECT

public:
    /// What was typed into a field but is no value of its option.
    struct Refusal {
        QString text, reason;
    };
    using Refusals = std::map<OptionId, Refusal>;

    /// Edits that carry the same gesture, such as those of one drag, are undone together.
    using Gesture = int;
    static constexpr Gesture single = -1;

    const Job& job() const { return job_; }
    /// Empty until the job is saved or read from a job file.
    const std::filesystem::path& file() const { return file_; }
    bool modified() const { return job_ != saved_; }
    const Refusals& refusals() const { return refusals_; }
    QUndoStack& history() { return history_; }

    /// Starts a new history. `saved` is what could be had again without the user's work.
    void reset(const Job& job, const Job& saved, const std::filesystem::path& file = {});
    void markSaved(const Job& job, const std::filesystem::path& file);

    Gesture beginGesture() { return ++lastGesture_; }
    void edit(const Job& job, const QString& description, Gesture gesture = single);
    /// Empty text gives the option back to the scan's file or the default. Bad text becomes a refusal.
    void setText(const Option& option, const QString& text, Gesture gesture = single);
    /// Held within the option's limits.
    void setNumber(const Option& option, double value, Gesture gesture = single);

Q_SIGNALS:
    void jobChanged();
    /// The job or anything else.
    void changed();

private:
    class Edit;

    void apply(const Job& job);

    Job job_, saved_;
    std::filesystem::path file_;
    Refusals refusals_;
    Gesture lastGesture_ = 0;
    QUndoStack history_;
};

}  // namespace tomodesk::gui
