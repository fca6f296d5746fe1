#include "kernels/cpu/fbp/fbp.hpp"

#include <numbers>

#include "engine/geometry/voxel_space.hpp"
#include "kernels/base/errors.hpp"
#include "kernels/cpu/projector/upright_row.hpp"
#include "support.hpp"

namespace tomodesk::cpu {
namespace {

/// One filtered row, by the definition of a circular convolution.
std::vector<double> convolved(const FilterTask& task, const Block& measured, Index view, int row) {
    const int length = task.layout.fftLength;
    std::vector<double> kernel(length), filtered(task.layout.upright.columns);
    for (int i = 0; i < length; ++i)
        for (int k = 0; k < length; ++k)
            kernel[i] +=
                task.response[lesser(k, length - k)] * std::cos(2 * std::numbers::pi * i * k / length) / length;
    for (int i = 0; i < length; ++i) {
        const float value =
            paddedValue(task.layout, task.views[view], &task.columnWeights[view * task.columnWeightStride()],
                        measured.row(view, 0), measured.shape, i, row);
        for (Index column = 0; column < std::ssize(filtered); ++column)
            filtered[column] += value * kernel[(column - i + length) % length];
    }
    return filtered;
}

TEST(RowFilter, EqualsAConvolutionOfThePaddedRows) {
    for (int seed = 0; seed < 18; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const auto any = [&](double low, double high) { return static_cast<float>(random.real(low, high)); };
        const Shape upright{random.whole(1, 23), random.whole(1, 13), 3};
        const Array measured = random.noise({random.whole(2, 23), random.whole(1, 13), 3});
        FilterLayout layout{upright, static_cast<Resampling>(seed % 3), 20, 8, 4};
        layout.edgePadding = random.whole(0, 5);
        layout.fftLength = std::array{60, 64, 72, 80, 90, 240}.at(random.whole(0, 5));
        std::vector<FilterView> views(upright.planes);
        for (FilterView& view : views)
            view = {{1, any(-0.1, 0.1), std::round(any(-6, 6))},
                    {any(-0.1, 0.1), 1, std::round(any(-2, 2))},
                    {0, 0, 1},
                    {0.02f, 0, -0.2f},
                    {0, 0.03f, -0.1f},
                    any(1, 2)};
        const auto weights = random.noise({upright.columns, seed % 2 == 0 ? 1 : upright.planes, 1}).values();
        const auto response = random.noise({layout.fftLength / 2 + 1, 1, 1}).values();
        const FilterTask task{layout, views, weights, response};

        Progress progress;
        const FilteredStack stack = filterRows(task, measured.block(), progress);
        for (Index view = 0; view < upright.planes; ++view) {
            for (int row = 0; row < upright.rows; ++row) {
                const auto expected = convolved(task, measured.block(), view, row);
                for (Index column = 0; column < upright.columns; ++column)
                    ASSERT_NEAR(stack.column(view, column)[row], expected[column], 5e-6);
            }
            for (Index column = 0; column < upright.columns && stack.zeroEnded(); ++column)
                ASSERT_EQ(stack.column(view, column)[upright.rows], 0);
        }
    }
}

TEST(UprightRow, EqualsTheSharedInterpolation) {
    Random random(1);
    const Array measured = random.noise({61, 9, 1});
    const FilterView view{{1.02f, 0.1f, -3.3f}, {0.07f, 0.98f, -2.6f}, {0.001f, 0, 0.99f}};
    for (const bool levelRays : {false, true}) {
        const FilterLayout layout{
            .upright = {71, 12, 1}, .resampling = Resampling::flat, .middleRow = 1, .levelRays = levelRays};
        forEachInstructionSet([&] {
            std::vector<float> values(layout.upright.columns);
            for (int row = 0; row < layout.upright.rows; ++row) {
                readUprightRow(layout, view, measured.block().data, measured.shape(), row, values.data());
                for (int column = 0; column < layout.upright.columns; ++column)
                    ASSERT_NEAR(values[column],
                                uprightValue(layout, view, measured.block().data, measured.shape(), column, row), 3e-5);
            }
        });
    }
}

FilteredStack stackOf(const Block& images) {
    FilteredStack stack(images.shape);
    for (Index view = 0; view < images.shape.planes; ++view)
        for (Index column = 0; column < images.shape.columns; ++column)
            for (Index row = 0; row < stack.pitch(); ++row)
                stack.column(view, column)[row] = row < images.shape.rows ? images.row(view, row)[column] : 0;
    return stack;
}

double bilinear(const Block& images, Index view, double column, double row) {
    double sum = 0;
    for (const double c : {std::floor(column), std::floor(column) + 1})
        for (const double r : {std::floor(row), std::floor(row) + 1})
            if (c >= 0 && r >= 0 && c < images.shape.columns && r < images.shape.rows)
                sum += (1 - std::abs(column - c)) * (1 - std::abs(row - r)) *
                       images.row(view, static_cast<Index>(r))[static_cast<Index>(c)];
    return sum;
}

void expectPlainBackprojection(Random& random, const Geometry& geometry, const Grid& grid, double tolerance = 3e-5) {
    const auto maps = viewMaps(geometry, grid);
    const Array images = random.noise(geometry.stackShape()), start = random.noise(grid.size);
    const Block block = images.block();
    std::vector<double> expected = doubles(start);
    for (Index i = 0; i < grid.size.count(); ++i) {
        const Vector3<Index> voxel{i % grid.size.columns, i / grid.size.columns % grid.size.rows,
                                   i / grid.size.planeSize()};
        for (Index view = 0; view < geometry.viewCount(); ++view) {
            const auto [column, row, weight] = footprint(maps[view], voxel.as<float>());
            expected[i] += weight * bilinear(block, view, column, row);
        }
    }
    const FilteredStack stack = stackOf(block);
    forEachInstructionSet([&] {
        const Array volume = copyOf(start);
        Progress progress;
        backprojectFiltered(stack, maps, volume.block(), progress);
        EXPECT_LT(relativeError(volume, expected), tolerance);
    });
}

class FilteredBackprojection : public testing::TestWithParam<Beam> {};

TEST_P(FilteredBackprojection, EqualsAPlainLoopForAnyRatioOfVoxelToPixel) {
    Random random(1);
    for (const double voxel : {0.11, 0.5, 0.93, 1.0, 1.17, 2.0, 3.3, 9.0}) {
        for (const Index planes : {1, 2, 7, 27}) {
            SCOPED_TRACE(testing::Message() << "voxel " << voxel << ", planes " << planes);
            const Geometry geometry = random.scan(GetParam(), {41, random.whole(8, 35), 11}).geometry();
            const double across = lesser(voxel, 2.5);
            expectPlainBackprojection(random, geometry, Grid::centred({35, 18, planes}, {across, across, voxel}));
        }
    }
}

TEST_P(FilteredBackprojection, EqualsAPlainLoopForTallGridsAndEitherOrderOfRows) {
    Random random(2);
    for (const Index planes : {64, 83, 331}) {
        CircularScan scan = random.scan(GetParam(), {13, planes, 10});
        Geometry geometry = scan.geometry();
        for (int view = 0; view < 4; ++view) geometry.views[view].v = -geometry.views[view].v;
        for (const double height : {0.0, 0.3, 20.0})
            expectPlainBackprojection(random, geometry, Grid::centred({7, 5, planes}, {1, 1, 1}, {1, 0, height}));
    }
}

TEST_P(FilteredBackprojection, EqualsAPlainLoopForDetectorsWithFewRows) {
    Random random(3);
    for (const Index rows : {1, 2, 7})
        expectPlainBackprojection(random, random.scan(GetParam(), {53, rows, 9}).geometry(),
                                  Grid::centred({45, 67, rows}, {1, 1, 1}));
}

TEST_P(FilteredBackprojection, EqualsAPlainLoopForObliqueGrids) {
    Random random(4);
    for (const Shape size : {Shape{37, 33, 1}, Shape{1, 19, 21}, Shape{9, 10, 11}}) {
        Grid grid{size, {1, 0.8, 1.2}, {-14, -9, -11}};
        grid.axes[0] = unit(Vec3{3, 1, 0.5});
        grid.axes[1] = unit(cross(Vec3{0.3, -1, 1}, grid.axes[0]));
        grid.axes[2] = cross(grid.axes[0], grid.axes[1]);
        expectPlainBackprojection(random, random.scan(GetParam(), {31, 23, 9}).geometry(), grid);
    }
}

TEST_P(FilteredBackprojection, EqualsAPlainLoopForAStandingSlice) {
    Random random(7);
    const Grid grid{{37, 21, 1}, {1, 1, 1}, {-14, -9, 11}, {Vec3{0.8, 0.6, 0}, Vec3{0, 0, -1}, Vec3{-0.6, 0.8, 0}}};
    expectPlainBackprojection(random, random.scan(GetParam(), {31, 23, 9}).geometry(), grid);
}

TEST_P(FilteredBackprojection, GivesNothingToVoxelsBehindTheSource) {
    Random random(5);
    for (const Index planes : {1, 12})
        expectPlainBackprojection(random, random.scan(GetParam(), {61, 19, 5}).geometry(),
                                  Grid::centred({33, 33, planes}, {7.1, 7.1, 1}), 1e-3);
}

TEST_P(FilteredBackprojection, Stops) {
    Random random(6);
    const Geometry geometry = random.scan(GetParam(), {9, 9, 3}).geometry();
    const Grid grid = Grid::centred({40, 40, 9}, {1, 1, 1});
    Progress progress;
    progress.requestStop();
    EXPECT_THROW(backprojectFiltered(stackOf(random.noise(geometry.stackShape()).block()), viewMaps(geometry, grid),
                                     Array::zeros(grid.size).block(), progress),
                 Stopped);
}

INSTANTIATE_TEST_SUITE_P(Beams, FilteredBackprojection, testing::Values(Beam::parallel, Beam::fan, Beam::cone));

}  // namespace
}  // namespace tomodesk::cpu
