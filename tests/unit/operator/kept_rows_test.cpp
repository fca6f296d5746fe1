#include "engine/operator/fbp/kept_rows.hpp"

#include <gtest/gtest.h>

#include <atomic>

#include "engine/backend/devices.hpp"
#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

constexpr Shape shape{5, 20, 6};

/// Each value is its row's number in the whole stack.
class CountedRows final : public ReadOnlyStorage {
public:
    explicit CountedRows(bool whole) : whole_(whole) {}

    bool decodesWholePlanes() const override { return whole_; }
    void readRows(Index plane, Range rows, float* to) const override {
        ++calls;
        rowsRead += rows.size();
        for (Index row = rows.begin; row < rows.end; ++row)
            to = std::fill_n(to, shape.columns, static_cast<float>(plane * shape.rows + row));
    }

    mutable std::atomic<Index> calls = 0, rowsRead = 0;

private:
    bool whole_;
};

TEST(KeptRows, ReadsEachRowOnceInWhateverOrderSlabsAsk) {
    const auto backend = openBackend("cpu");
    for (const bool whole : {false, true}) {
        const auto counted = std::make_shared<CountedRows>(whole);
        const Array source(counted, shape), other(std::make_shared<CountedRows>(false), shape);
        KeptRows kept(*backend, source, {2, 19});
        for (const Range rows : {Range{8, 12}, Range{10, 15}, Range{2, 4}, Range{3, 19}, Range{5, 6}})
            for (const Range views : Range{0, shape.planes}.split(4))
                EXPECT_EQ(kept.load(views, rows).values(), other.planes(views).rows(rows).values());
        EXPECT_EQ(counted->rowsRead, 17 * shape.planes);
        EXPECT_EQ(counted->calls, (whole ? 1 : 4) * shape.planes);
    }
}

}  // namespace
}  // namespace tomodesk
