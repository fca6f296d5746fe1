#pragma once

#include <map>
#include <mutex>
#include <span>

#include "engine/core/read_only_storage.hpp"
#include "engine/corrections/flat_field.hpp"

namespace tomodesk {

/// Framed but unbinned transmissions, or attenuations if those are stored, with dead pixels filled in. It is done on
/// the host, while the decoded samples are still in the cache.
class NormalisedFrames final : public ReadOnlyStorage {
public:
    NormalisedFrames(const Array& stored, const Preparation& preparation, Progress& progress);

    Shape shape() const { return fine_.shape(); }
    /// Absent for attenuations.
    const std::optional<FlatField>& field() const { return field_; }
    bool decodesWholePlanes() const override { return fine_.storage().decodesWholePlanes(); }
    void readRows(Index plane, Range rows, float* to) const override;

    Index deadPixels() const;
    void warnOfDeadPixels(Progress& progress) const;

private:
    const char* deadMeans() const;
    Index storedView(Index plane) const { return views_.empty() ? plane : views_[plane]; }
    /// True if every pixel lives and is lit.
    bool readUnmended(Index view, Range rows, std::span<float> values) const;
    std::vector<float> readNextView(Index view, Range rows) const;
    /// Gives a part of a frame the values that it would have in the whole, by reading the rows around it.
    void mend(Index plane, Range rows, std::span<float> values) const;

    Array fine_, allViews_;
    std::vector<Index> views_;
    float leastCounts_;
    std::optional<FlatField> field_;
    mutable std::mutex mutex_;
    /// By plane and row, so that a pixel counts once however often it is read.
    mutable std::map<Index, std::vector<std::int32_t>> deadByRow_;
};

}  // namespace tomodesk
