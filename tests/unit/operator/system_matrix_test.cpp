#include "engine/operator/system_matrix.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "engine/backend/devices.hpp"
#include "kernels/base/errors.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

using namespace testing;

/// [1 0 -2; 0 0 0; 0 4 3]
SparseMatrix small() {
    return {3, 3, {0, 2, 2, 4}, {0, 2, 1, 2}, {1, -2, 4, 3}};
}

SparseMatrix built(Index side, Index byteLimit) {
    Progress progress;
    return buildSystemMatrix(scanOf(Beam::cone, {side, side, side}), Grid::centred({side, side, side}, {1, 1, 1}),
                             {2, 1}, byteLimit, progress);
}

TEST(SystemMatrix, HasNormsThatScale) {
    SparseMatrix matrix = small();
    scaleMatrix(matrix, -2);
    EXPECT_THAT(matrixNorms(matrix), FieldsAre(10, 14, DoubleEq(2 * std::sqrt(30))));
    EXPECT_THROW(scaleMatrix(matrix, 1e38), InputError);
    EXPECT_THAT(matrix.value, ElementsAre(-2, 4, -8, -6));
}

TEST(SystemMatrix, ListsEachColumnOnceInOrder) {
    const SparseMatrix matrix = built(7, 1 << 20);
    ASSERT_EQ(matrix.rowStart.size(), 343 + 1);
    EXPECT_THAT(matrix.value, AllOf(Not(IsEmpty()), Each(Gt(0))));
    for (Index row = 0; row < matrix.rows; ++row) {
        const auto end = matrix.column.begin() + matrix.rowStart[row + 1];
        EXPECT_EQ(std::adjacent_find(matrix.column.begin() + matrix.rowStart[row], end, std::greater_equal{}), end);
    }
}

TEST(SystemMatrix, IsRefusedWithItsSizeIfItDoesNotFit) {
    const SparseMatrix matrix = built(7, 1 << 20);
    const Index bytes = 8 * (std::ssize(matrix.value) + std::ssize(matrix.rowStart));
    EXPECT_EQ(built(7, bytes), matrix);
    EXPECT_THAT([&] { built(7, bytes - 1); }, ThrowsMessage<InputError>(HasSubstr("343 x 343")));
    EXPECT_THAT([] { built(200, Index{1} << 30); }, ThrowsMessage<InputError>(HasSubstr("MiB")));
    EXPECT_THAT([] { built(2000, Index{1} << 30); }, ThrowsMessage<InputError>(HasSubstr("8000000000")));
}

TEST(SystemMatrix, MustSuitTheScanAndTheGrid) {
    EXPECT_THAT([] { makeMatrixOperator(Workspace(openBackend("cpu")), small(), {2, 2, 1}, {3, 1, 1}); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("3 x 3"), HasSubstr("3 x 4"))));
}

}  // namespace
}  // namespace tomodesk::reference
