// How much memory a job may take, and what its arrays have taken. docs/guide/large-scans.md gives the rules.
#pragma once

#include <filesystem>
#include <mutex>

#include "kernels/base/array.hpp"

namespace tomodesk {

/// Counts the bytes of arrays for as long as they live.
class Ledger {
public:
    Array noted(Array array);
    Index liveBytes() const;

private:
    mutable std::mutex mutex_;
    std::vector<std::pair<std::weak_ptr<const Storage>, Index>> entries_;
};

/// Copies share the ledgers.
struct Budget {
    /// The shares of free memory that are taken if no limit is given.
    static constexpr double usualHostShare = 0.8, usualCardShare = 0.85;

    Index hostBytes = 0;
    /// For each worker.
    Index cardBytes = 0;
    /// Pieces are never cut below this.
    Index leastPieceBytes = 0;
    std::filesystem::path scratch = usualScratch();
    std::shared_ptr<Ledger> onHost = std::make_shared<Ledger>(), onCard = std::make_shared<Ledger>();

    /// $TMPDIR, or else /var/tmp, which unlike /tmp is seldom in memory.
    static std::filesystem::path usualScratch();

    /// What a card keeps for its kernels' reordered copies and the FFT.
    Index kernelBytes() const { return lesser(cardBytes / 12, Index{4} << 30); }
    /// What arrays may take, which leaves room to work in.
    Index hostArrayBytes() const { return hostBytes - greater(leastPieceBytes, lesser(hostBytes / 2, Index{1} << 30)); }
    Index cardArrayBytes() const { return cardBytes - kernelBytes() - lesser(cardBytes / 8, Index{512} << 20); }
};

}  // namespace tomodesk
