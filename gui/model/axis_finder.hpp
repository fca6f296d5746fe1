#pragma once

#include "engine/align/alignment.hpp"
#include "gui/model/job_document.hpp"
#include "gui/model/messages.hpp"
#include "gui/model/scan.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

/// Searches a scan for its centre and tilt, and puts them into the job as one edit.
class AxisFinder : public QObject {
    Q_OBJECT

public:
    struct Outcome {
        /// As the search left it.
        Job job;
        /// With no centre if the search failed; `doubt` then says why.
        Alignment alignment;
        /// The job with the other direction of rotation, if the data ask for that and its steps are even.
        std::optional<Job> reversed;
    };

    AxisFinder(JobDocument& document, Messages& messages);

    /// An edit of the scan, the geometry or the axis meanwhile ends the search.
    void find() { search(false); }
    /// For a scan that was just opened. It also mends the direction of rotation, and leaves nothing to save.
    void findUnasked() { search(true); }
    /// Takes `Outcome::reversed`, and searches again.
    void reverse();

    /// The latest, while the scan and the geometry are as they were; else null.
    const Outcome* outcome() const;
    /// Whether the job's value of this option is the search's.
    bool gave(std::string_view name) const;
    Lane& lane() { return lane_; }

Q_SIGNALS:
    void changed();

private:
    void search(bool unasked);
    void take(const Outcome& found, bool unasked);

    JobDocument& document_;
    Messages& messages_;
    Job searched_;
    std::optional<Outcome> outcome_;
    Lane lane_;
};

/// The values with their uncertainties, a line each; empty if there are none.
QString describeAxis(const Alignment& alignment);
/// What the user should know before trusting them; may be empty.
QString describeDoubts(const Alignment& alignment);

}  // namespace tomodesk::gui
