#include "gui/model/display/image.hpp"

#include <limits>

#include "gui/model/display/sampling.hpp"

namespace tomodesk::gui {
namespace {

QString axisName(Vec3 direction) {
    for (int axis = 0; axis < 3; ++axis)
        if (direction[axis] == 1) return QChar("xyz"[axis]);
    return {};
}

Range centresWithin(double low, double high, Index count) {
    const auto bounded = [&](double index) { return static_cast<Index>(std::clamp<double>(index, 0, count)); };
    return {bounded(std::ceil(low)), bounded(std::floor(high) + 1)};
}

}  // namespace

QRectF Image::frame() const {
    return indexToPoint().mapRect(QRectF(-0.5, -0.5, grid.size.columns, grid.size.rows));
}

Image Image::slice(const Grid& plane, const Array& values) {
    return {plane, values, Histogram::ofSlices(values), true, axisName(plane.axes[0]), axisName(plane.axes[1]), "/mm"};
}

Image Image::pixels(const Array& values, const QString& rowName) {
    const Grid grid{{values.shape().columns, values.shape().rows, 1}};
    return {grid, values, Histogram::of(values), false, "column", rowName};
}

Vec3 Image::positionOf(QPointF point) const {
    const QPointF step = point - pointOf(grid.origin);
    return grid.origin + grid.axes[0] * step.x() + grid.axes[1] * step.y();
}

QTransform Image::indexToPoint() const {
    const QPointF first = pointOf(grid.origin);
    return {grid.voxel.x, 0, 0, grid.voxel.y, first.x(), first.y()};
}

std::optional<float> Image::valueAt(QPointF point) const {
    const QPointF index = indexToPoint().inverted().map(point);
    const Index column = std::llround(index.x()), row = std::llround(index.y());
    if (column < 0 || row < 0 || column >= grid.size.columns || row >= grid.size.rows) return {};
    return values.block().row(0, row)[column];
}

RegionStatistics statisticsIn(const Image& image, const QRectF& region) {
    const QRectF box = image.indexToPoint().inverted().mapRect(region.normalized());
    const Range columns = centresWithin(box.left(), box.right(), image.grid.size.columns),
                rows = centresWithin(box.top(), box.bottom(), image.grid.size.rows);
    const Block block = image.values.block();
    const auto forEachValue = [&](auto visit) {
        for (Index row = rows.begin; row < rows.end; ++row)
            for (Index column = columns.begin; column < columns.end; ++column)
                if (const double value = block.row(0, row)[column]; std::isfinite(value)) visit(value);
    };
    constexpr double infinity = std::numeric_limits<double>::infinity();
    RegionStatistics result{.least = infinity, .most = -infinity};
    forEachValue([&](double value) {
        ++result.count;
        result.mean += value;
        result.least = std::min(result.least, value);
        result.most = std::max(result.most, value);
    });
    if (result.count == 0) return {};
    result.mean /= result.count;
    double squares = 0;
    forEachValue([&](double value) { squares += (value - result.mean) * (value - result.mean); });
    result.deviation = std::sqrt(squares / std::max(result.count - 1, Index{1}));
    return result;
}

QList<QPointF> profileAlong(const Image& image, const QLineF& line) {
    constexpr double mostSteps = 20'000;
    const QLineF indices = image.indexToPoint().inverted().map(line);
    const int steps = static_cast<int>(std::clamp(std::ceil(indices.length()), 1.0, mostSteps));
    const Block block = image.values.planes({0, 1}).block();
    QList<QPointF> profile;
    for (int step = 0; step <= steps; ++step) {
        const double share = static_cast<double>(step) / steps;
        const QPointF at = indices.pointAt(share);
        const std::optional<float> value = interpolate(block, {at.x(), at.y(), 0});
        if (value && std::isfinite(*value)) profile.append({share * line.length(), *value});
    }
    return profile;
}

Array difference(const Array& first, const Array& second) {
    const Array result = Array::allocate(first.shape());
    const std::vector<float> subtracted = second.values();
    float* values = result.block().data;
    first.read(values);
    std::transform(values, values + subtracted.size(), subtracted.begin(), values, std::minus<>());
    return result;
}

Array overlayOpposite(const Array& view, const Array& opposite, const QLineF& axis) {
    const Shape shape = view.shape();
    const Array result = Array::allocate({shape.columns, shape.rows, 2});
    copyValues(view, result.planes({0, 1}));
    const QPointF normal = axis.normalVector().unitVector().p2() - axis.p1();
    const Block from = opposite.block(), to = result.block();
    for (Index row = 0; row < shape.rows; ++row)
        for (Index column = 0; column < shape.columns; ++column) {
            const QPointF pixel(column, row);
            const QPointF mirrored = pixel - normal * 2 * QPointF::dotProduct(pixel - axis.p1(), normal);
            const double nearestRow = std::clamp<double>(mirrored.y(), 0, shape.rows - 1);
            to.row(1, row)[column] = interpolate(from, {mirrored.x(), nearestRow, 0}).value_or(to.row(0, row)[column]);
        }
    return result;
}

}  // namespace tomodesk::gui
