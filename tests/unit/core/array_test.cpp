#include "kernels/base/array.hpp"

#include <gmock/gmock.h>
#include <oneapi/tbb/task_group.h>

#include <numeric>

#include "tests/reference/values.hpp"

namespace tomodesk::reference {
namespace {

using testing::ElementsAre;

Array counting(Shape shape) {
    Values values(shape.count());
    std::iota(values.begin(), values.end(), 0);
    return arrayOf(values, shape);
}

TEST(Range, SplitsIntoConsecutiveParts) {
    EXPECT_THAT((Range{2, 9}.split(3)), ElementsAre(Range{2, 5}, Range{5, 8}, Range{8, 9}));
    EXPECT_THAT((Range{4, 4}.split(3)), ElementsAre());
}

TEST(Shape, CountsIn64Bits) {
    EXPECT_EQ((Shape{4096, 4096, 4096}.bytes()), Index{1} << 38);
}

TEST(Array, PartsOfPartsPickTheRightValuesWhereverTheyLive) {
    for (const Array& whole : {counting({2, 4, 9}), withoutAddress(counting({2, 4, 9}))}) {
        const Array part = whole.planes({1, 9}).everyNthPlane(1, 2).rows({1, 4}).everyNthPlane(1, 2).rows({1, 2});
        EXPECT_EQ(part.shape(), (Shape{2, 1, 2}));
        EXPECT_THAT(part.values(), ElementsAre(36, 37, 68, 69));
    }
}

TEST(Array, APartSharesItsValuesAndItsBlockHasItsStride) {
    const Array whole = counting({2, 2, 3}), part = whole.everyNthPlane(0, 2).rows({1, 2});
    const float values[] = {-1, -2, -3, -4};
    part.write(values);
    EXPECT_THAT(whole.values(), ElementsAre(0, 1, -1, -2, 4, 5, 6, 7, 8, 9, -3, -4));
    EXPECT_EQ(part.block().row(1, 0)[1], -4);
}

TEST(Array, RefusesPartsOutsideItAndABlockOfAFile) {
    const Array array = counting({2, 2, 3});
    EXPECT_THROW(array.planes({1, 4}), std::logic_error);
    EXPECT_THROW(array.rows({-1, 1}), std::logic_error);
    EXPECT_THROW(array.everyNthPlane(0, 0), std::logic_error);
    EXPECT_THROW(withoutAddress(array).block(), std::logic_error);
}

TEST(Array, CopiesLargePlanesBetweenAnyStorages) {
    const Shape shape{701, 401, 2};
    const Array source = counting(shape);
    for (const Array& from : {source, withoutAddress(source)})
        for (const Array& to : {Array::zeros(shape), withoutAddress(Array::zeros(shape))}) {
            ASSERT_EQ(norm(valuesOf(to)), 0);
            copyValues(from, to);
            EXPECT_TRUE(to.values() == source.values());
        }
}

TEST(Array, MayBeEmpty) {
    const Array none = counting({2, 2, 3}).planes({3, 3});
    copyValues(none, Array::zeros({2, 2, 0}));
    EXPECT_THAT(none.values(), ElementsAre());
}

TEST(Array, IsCopiedWholeWithinALoopThatWasCancelled) {
    const Array ones = Array::allocate({4, 3, 5}), copy = Array::zeros({4, 3, 5});
    std::fill_n(ones.block().data, 60, 1.f);
    tbb::task_group loop;
    loop.run_and_wait([&] {
        loop.cancel();
        copyValues(ones, copy);
    });
    EXPECT_EQ(copy.values(), std::vector<float>(60, 1));
}

}  // namespace
}  // namespace tomodesk::reference
