#include "gui/model/job_document.hpp"

#include <algorithm>

#include "engine/job/resolve/resolved_job.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {

class JobDocument::Edit : public QUndoCommand {
public:
    Edit(JobDocument& document, Job after, const QString& description, Gesture gesture)
        : QUndoCommand(description),
          document_(document),
          before_(document.job()),
          after_(std::move(after)),
          gesture_(gesture) {}

    void undo() override { document_.apply(before_); }
    void redo() override { document_.apply(after_); }
    int id() const override { return gesture_; }
    bool mergeWith(const QUndoCommand* later) override {
        after_ = static_cast<const Edit*>(later)->after_;
        setObsolete(after_ == before_);
        return true;
    }

private:
    JobDocument& document_;
    Job before_, after_;
    Gesture gesture_;
};

void JobDocument::reset(const Job& job, const Job& saved, const std::filesystem::path& file) {
    history_.clear();
    refusals_.clear();
    saved_ = saved;
    file_ = file;
    apply(job);
}

void JobDocument::markSaved(const Job& job, const std::filesystem::path& file) {
    saved_ = job;
    file_ = file;
    Q_EMIT changed();
}

void JobDocument::edit(const Job& job, const QString& description, Gesture gesture) {
    if (job != job_) history_.push(new Edit(*this, job, description, gesture));
}

void JobDocument::setText(const Option& option, const QString& text, Gesture gesture) {
    try {
        Job job = job_;
        if (text.trimmed().isEmpty())
            job.unset(option);
        else
            job.setText(option, text.trimmed().toStdString());
        refusals_.erase(option);
        // Such a choice may hide other fields, whose refusals could then never be mended.
        if (option.type == OptionType::choice || option.type == OptionType::file) refusals_.clear();
        edit(withoutUnavailable(job), "change of " + qt(option.label).toLower(), gesture);
    } catch (const OptionError& error) {
        refusals_[option] = {text, qt(error.reason())};
    }
    Q_EMIT changed();
}

void JobDocument::setNumber(const Option& option, double value, Gesture gesture) {
    const Limits limits = option.limits;
    if (limits.aboveLeast && value <= limits.least) return;
    setText(option, numberText(std::clamp(value, limits.least, limits.most), 8), gesture);
}

void JobDocument::apply(const Job& job) {
    std::erase_if(refusals_, [&](const auto& entry) { return job.text(entry.first) != job_.text(entry.first); });
    job_ = job;
    Q_EMIT jobChanged();
    Q_EMIT changed();
}

}  // namespace tomodesk::gui
