#pragma once

#include "engine/api/call.hpp"
#include "engine/job/input/input_stamps.hpp"
#include "engine/run/runner.hpp"
#include "tomodesk/scan.hpp"

namespace tomodesk::api {

struct Scan::Searched {
    /// From before the search, whose decoded frames `job` may hold.
    InputStamps inputs;
    ResolvedJob job;
};

/// A Scan for the length of one call: its job, and its frames if the caller holds them.
class OpenScan {
public:
    /// The call writes to `output`, whose place may decide the device.
    OpenScan(const Scan& scan, Progress& progress, ConstArray output = {});

    const Job& job() const { return job_; }
    Runner& runner() { return runner_; }
    Opener& opener() { return runner_.opener; }

    /// Of the job as it stands. Throws only if the scan can't be opened, or is not of the shape that was stated.
    OpenedJob open();
    /// Sound, and with all that was left to be found.
    OpenedJob settled();
    /// It is one scan with a center, or vectors and a beam, so nothing that is found can change its grid.
    bool isPlaced();
    /// `array` for the job's back end.
    tomodesk::Array borrow(ConstArray array, std::string_view what);
    /// Of frames that the caller holds.
    bool framesAreFinite();

private:
    /// With the scan's options. Frames in memory are left out, but for those of joined scans.
    static Job statedJob(const Scan& scan, Progress& progress);
    static void join(Job& all, const Scan& part, Progress& progress);

    Progress& progress_;
    /// The second also has the shape that the caller stated.
    Job job_, stated_;
    Runner runner_;
};

}  // namespace tomodesk::api
