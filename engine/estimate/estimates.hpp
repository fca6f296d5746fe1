#pragma once

#include "engine/estimate/estimator.hpp"

namespace tomodesk {

/// Runs the estimators in their order, and keeps what each has found while its inputs stand.
class Estimates {
public:
    Estimates();
    explicit Estimates(std::initializer_list<const Estimator*> only);

    /// The job with what is known of it. Reads no frames.
    OpenedJob known(const Job& job, ScanOpener& opener) { return settle(job, opener, {}, nullptr); }
    /// The same, after the search for the rest.
    OpenedJob search(const Job& job, ScanOpener& opener, const WorkspaceMaker& workspaceFor, Progress& progress) {
        return settle(job, opener, workspaceFor, &progress);
    }

private:
    struct Key {
        ScanSource::Origins origins;
        Job::Values given, settled;
        std::vector<FileStamp> files;

        bool operator==(const Key&) const = default;
    };
    struct Slot {
        Estimator estimator;
        StageCache<Key, Estimation> kept;

        /// Null if it doesn't apply, or if it takes a search and there is no `progress`.
        const Estimation* result(const Inquiry& inquiry, Progress* progress);
    };

    OpenedJob settle(const Job& given, ScanOpener& opener, const WorkspaceMaker& workspaceFor, Progress* progress);

    std::vector<Slot> slots_;
};

}  // namespace tomodesk
