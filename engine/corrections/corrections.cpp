#include "engine/corrections/corrections.hpp"

namespace tomodesk {

std::span<const Correction* const> allCorrections() {
#define TOMODESK_LIST(name) &correction::name,
    static constexpr const Correction* all[] = {TOMODESK_CORRECTIONS(TOMODESK_LIST)};
    return all;
}

const Numbers& Corrections::of(const Correction& correction) const {
    static const Numbers none;
    const auto found = chosen_.find(&correction);
    return found == chosen_.end() ? none : found->second;
}

Corrections& Corrections::set(const Correction& correction, Numbers numbers) {
    chosen_.erase(&correction);
    if (!numbers.empty()) chosen_.emplace(&correction, std::move(numbers));
    return *this;
}

Corrections Corrections::only(std::initializer_list<const Correction*> kept) const {
    Corrections some;
    for (const Correction* each : kept) some.set(*each, of(*each));
    return some;
}

Corrections Corrections::basic() const {
    Corrections some = *this;
    std::erase_if(some.chosen_, [](const auto& entry) { return !entry.first->basic; });
    return some;
}

Halo Corrections::halo(const Binning& binning) const {
    Halo all;
    for (const auto& [each, numbers] : chosen_) {
        const Halo own = each->halo != nullptr ? each->halo(numbers, binning) : Halo{};
        all = {all.columns + own.columns, all.rows + own.rows};
    }
    return all;
}

Index Corrections::tables() const {
    Index count = 0;
    for (const auto& [each, numbers] : chosen_)
        if (each->tables != nullptr) count += each->tables(numbers);
    return count;
}

Corrections resolveCorrections(Settings& job, const ScanInUse& scan) {
    Corrections corrections;
    for (const Correction* each : allCorrections())
        if (each->resolve != nullptr)
            attempt(job, each->options.front(), [&] { corrections.set(*each, each->resolve(job, scan)); });
    return corrections;
}

}  // namespace tomodesk
