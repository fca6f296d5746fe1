#pragma once

#include "engine/api/call.hpp"
#include "engine/job/input/scan_source.hpp"
#include "engine/job/pipeline.hpp"
#include "tomodesk/scan.hpp"

namespace tomodesk::api {

struct Scan::Searched {
    ResolvedJob job;
};

/// A Scan for the length of one call: its job, and its frames if the caller holds them.
class OpenScan {
public:
    /// The call writes to `output`, whose place may decide the device.
    OpenScan(const Scan& scan, Call& call, ConstArray output = {});

    const Job& job() const { return job_; }
    Pipeline& pipeline() { return pipeline_; }

    /// Of the job as it stands. Throws only if the scan can't be opened, or is not of the shape that was stated.
    OpenedJob open();
    /// Sound, and with all that was left to be found.
    OpenedJob settled();
    /// It has a centre, or vectors and a beam, so nothing that is found can change its grid.
    bool isPlaced() const;
    /// `array` for the job's back end.
    tomodesk::Array borrow(ConstArray array, std::string_view what);
    /// Of frames that the caller holds.
    bool framesAreFinite();

private:
    void provide(const tomodesk::Array& frames);

    Call& call_;
    Options options_;
    Job job_;
    tomodesk::Array frames_;
    Pipeline pipeline_;
};

}  // namespace tomodesk::api
