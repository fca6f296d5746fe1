#pragma once

#include "gui/model/loaded_scan.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

/// Keeps up to date what the health report holds beyond the findings of the search.
class HealthCheck : public QObject {
    Q_OBJECT

public:
    struct Report {
        std::vector<Finding> findings;
        /// What could not be checked, and why.
        QStringList gaps;
        bool framesChecked = false;
    };

    /// Checks again only if the job has changed.
    void check(const LoadedScan& scan);
    /// Gives up a check that is going on.
    void interrupt();
    /// Null while there is none for the scan that was last given.
    const std::shared_ptr<const Report>& report() const { return report_; }
    Lane& lane() { return lane_; }

Q_SIGNALS:
    void changed();

private:
    std::pair<Job, int> checked_;
    std::shared_ptr<const Report> report_;
    PerOpening<Opener> opener_{Opener(Search::done)};
    Lane lane_;
};

}  // namespace tomodesk::gui
