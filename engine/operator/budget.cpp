#include "engine/operator/budget.hpp"

#include <cstdlib>

namespace tomodesk {

Array Ledger::noted(Array array) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) { return entry.first.expired(); });
    entries_.emplace_back(array.lifetime(), array.shape().bytes());
    return array;
}

Index Ledger::liveBytes() const {
    const std::scoped_lock lock(mutex_);
    Index sum = 0;
    for (const auto& [storage, bytes] : entries_) sum += storage.expired() ? 0 : bytes;
    return sum;
}

std::filesystem::path Budget::usualScratch() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";
}

}  // namespace tomodesk
