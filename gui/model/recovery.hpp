#pragma once

#include <QLockFile>
#include <QTimer>

#include "gui/model/job_document.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

/// Keeps a copy of an unsaved job in `folder` while the window lives, and finds the copy that a crash left there.
class Recovery : public QObject {
    Q_OBJECT

public:
    Recovery(const JobDocument& document, const QString& folder);
    ~Recovery() override;

    /// The latest job of a window that did not end in order.
    const std::optional<Job>& offered() const { return offered_; }
    void withdrawOffer();
    bool busy() const { return delay_.isActive() || lane_->busy(); }

Q_SIGNALS:
    void changed();

private:
    void search(const QString& folder);

    QString file_, offeredFile_;
    QLockFile lock_;
    std::optional<Job> offered_;
    QTimer delay_;
    std::unique_ptr<Lane> lane_ = std::make_unique<Lane>();
};

}  // namespace tomodesk::gui
