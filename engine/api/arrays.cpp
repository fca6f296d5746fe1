#include "engine/api/arrays.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace tomodesk::api {
namespace {

std::string text(const Shape& shape) {
    return fmt::format("({})", fmt::join(shape, ", "));
}

bool overlap(ConstArray a, ConstArray b) {
    const std::less before;
    return before(a.data, b.data + count(b.shape)) && before(b.data, a.data + count(a.shape));
}

}  // namespace

Shape publicShape(tomodesk::Shape shape) {
    return {shape.planes, shape.rows, shape.columns};
}

Grid publicGrid(const tomodesk::Grid& grid) {
    const Vec3 middle = grid.middle();
    return {{grid.size.columns, grid.size.rows, grid.size.planes},
            {grid.voxel.x, grid.voxel.y, grid.voxel.z},
            {middle.x, middle.y, middle.z}};
}

Grid publicGrid(const ResolvedJob& job) {
    Grid grid = publicGrid(job.grid);
    // The grid's own middle is rounded.
    std::ranges::copy(job.get(keys::volumeCenter).value(), grid.volumeCenter.begin());
    return grid;
}

tomodesk::Shape shapeOf(ConstArray array, std::string_view what) {
    if (std::ranges::min(array.shape) < 1) throw InputError("{}: the shape {} is empty", what, text(array.shape));
    if (array.data == nullptr) throw InputError("{}: the pointer is null", what);
    return {array.shape[2], array.shape[1], array.shape[0]};
}

void checkShape(ConstArray array, tomodesk::Shape expected, std::string_view what) {
    if (shapeOf(array, what) != expected)
        throw InputError("{}: expected the shape {}, not {}", what, text(publicShape(expected)), text(array.shape));
}

tomodesk::Grid gridOf(ConstArray volume, const Grid& grid) {
    const auto checked = [](const Option& name, const std::array<double, 3>& xyz) {
        checkedValue(name, Numbers(xyz.begin(), xyz.end()));
        return Vec3{xyz[0], xyz[1], xyz[2]};
    };
    const auto placed =
        tomodesk::Grid::centred({grid.size[0], grid.size[1], grid.size[2]}, checked(keys::voxelSize, grid.voxelSize),
                                checked(keys::volumeCenter, grid.volumeCenter));
    checkShape(volume, placed.size, "the volume");
    return placed;
}

tomodesk::Array onHost(ConstArray array, std::string_view what) {
    if (array.gpu >= 0) throw InputError("{}: expected an array in host memory, not on cuda:{}", what, array.gpu);
    return tomodesk::Array::borrow(const_cast<float*>(array.data), shapeOf(array, what));
}

tomodesk::Array borrowed(Backend& backend, ConstArray array, std::string_view what) {
    if (array.gpu < 0) return onHost(array, what);
    return backend.borrow(const_cast<float*>(array.data), shapeOf(array, what), array.stream);
}

std::string deviceFor(ConstArray input, ConstArray output, const std::string& asked) {
    if (overlap(input, output)) throw InputError("the output overlaps the input");
    const int gpu = std::max(input.gpu, output.gpu);
    if (gpu < 0) return asked;
    if (input.gpu >= 0 && output.gpu >= 0 && input.gpu != output.gpu)
        throw InputError("the input is on cuda:{}, but the output on cuda:{}", input.gpu, output.gpu);
    std::string holder = fmt::format("cuda:{}", gpu);
    if (asked != "auto" && asked != "cuda" && asked != holder)
        throw OptionError(keys::device, "it is {}, but the array is on {}", asked, holder);
    return holder;
}

}  // namespace tomodesk::api
