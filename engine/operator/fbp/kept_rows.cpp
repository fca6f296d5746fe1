#include "engine/operator/fbp/kept_rows.hpp"

#include <algorithm>

#include "engine/backend/computed_storage.hpp"

namespace tomodesk {

KeptRows::KeptRows(Backend& card, const Array& integrals, Range rows)
    : card_(card), source_(integrals.rows(rows)), kept_(card.allocate(source_.shape())), firstRow_(rows.begin) {}

Array KeptRows::load(Range views, Range rows) {
    rows = rows.shifted(-firstRow_);
    const Range wanted = source_.storage().decodesWholePlanes() ? Range{0, source_.shape().rows} : rows;
    Range& loaded = loadedRows_.try_emplace(views.begin, Range{wanted.begin, wanted.begin}).first->second;
    for (const Range missing : {Range{wanted.begin, loaded.begin}, Range{loaded.end, wanted.end}})
        if (!missing.empty()) bring(card_, source_.planes(views).rows(missing), kept_.planes(views).rows(missing));
    loaded = {std::min(loaded.begin, wanted.begin), std::max(loaded.end, wanted.end)};
    return kept_.planes(views).rows(rows);
}

}  // namespace tomodesk
