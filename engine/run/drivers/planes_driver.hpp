#pragma once

#include "engine/run/drivers/driver.hpp"

namespace tomodesk {

/// Makes a volume from its first plane to its last, and goes on after a stop at the first one that is missing.
class PlanesDriver : public RunDriver {
public:
    void drop() final { unfinished_.reset(); }
    Reconstruction toArray(const RunContext& run, const RunSettings& settings) final;
    void toFile(const RunContext& run, Checkpoints& checkpoints, WrittenVolume& written) final;

protected:
    using Listener = std::function<void(const Reconstruction&)>;

    /// Of the job's planes.
    double shareLeft(const OpenedJob& job) const;

private:
    virtual Range planesOfRank(const ResolvedJob& job, Ranks::Place place) const;
    /// Computes the planes that `result` lacks before `end`, and tells `partial` of them. If it throws, `result` still
    /// says which are finished.
    virtual void finish(Reconstruction& result, Index end, const Array& projections, const RunContext& run,
                        const Listener& partial) = 0;

    /// A volume whose run was stopped.
    struct Unfinished {
        RunKey key;
        Reconstruction result;
    };

    std::optional<Unfinished> unfinished_;
};

}  // namespace tomodesk
