#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tomodesk {

/// The processes that share a job, as one of them sees them. This class itself is a process that works alone.
/// One thread makes the calls, and each returns once its partners have made theirs.
class Ranks {
public:
    struct Place {
        int rank = 0, count = 1;
    };
    static constexpr int nobody = -1;

    virtual ~Ranks() = default;

    virtual Place inJob() const { return {}; }
    virtual Place onMachine() const { return {}; }
    /// Sends to one rank while it receives from another. Either may be `nobody`.
    virtual void exchange(std::span<const std::byte> /*sent*/, int /*to*/, std::span<std::byte> /*received*/,
                          int /*from*/) {}
    /// Every rank's value, in their order.
    virtual std::vector<double> gather(double value) { return {value}; }
    /// Ends all ranks, if there are others.
    virtual void abort(int /*status*/) {}

    bool leads() const { return inJob().rank == 0; }
    bool alone() const { return inJob().count == 1; }
    void wait() { gather(0); }
    /// Added in the same order on every rank, so that all take the same decisions.
    double sum(double value);
    bool any(bool holds) { return sum(holds ? 1 : 0) > 0; }
    /// Every rank's text, in their order.
    std::vector<std::string> gatherText(const std::string& text);
};

}  // namespace tomodesk
