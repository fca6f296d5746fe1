#include "engine/operator/regridding.hpp"

#include <algorithm>
#include <span>

#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

struct Between {
    Index low, high;
    float share;
    bool inside;
};

std::vector<Between> placesAlong(double first, double step, Index count, Index available) {
    constexpr double rounding = 1e-4;
    std::vector<Between> places(count);
    for (Index k = 0; k < count; ++k) {
        double at = first + k * step;
        if (std::abs(at - std::round(at)) < rounding) at = std::round(at);
        const double within = std::clamp<double>(at, 0, available - 1), low = std::floor(within);
        places[k] = {static_cast<Index>(low), static_cast<Index>(std::ceil(within)), static_cast<float>(within - low),
                     within == at};
    }
    return places;
}

float blend(float low, float high, float share) {
    return low + share * (high - low);
}

class Regridded final : public ReadOnlyStorage {
public:
    Regridded(Array values, const Grid& from, const Grid& to, std::optional<float> outside)
        : values_(std::move(values)), outside_(outside) {
        const Vec3 first = from.indexAt(to.origin);
        xs_ = placesAlong(first.x, to.voxel.x / from.voxel.x, to.size.columns, from.size.columns);
        ys_ = placesAlong(first.y, to.voxel.y / from.voxel.y, to.size.rows, from.size.rows);
        zs_ = placesAlong(first.z, to.voxel.z / from.voxel.z, to.size.planes, from.size.planes);
    }

    bool decodesWholePlanes() const override { return values_.storage().decodesWholePlanes(); }

    void readRows(Index plane, Range rows, float* to) const override {
        const Index width = values_.shape().columns;
        const Between z = zs_[plane];
        const Range needed{ys_[rows.begin].low, ys_[rows.end - 1].high + 1};
        std::vector<float> slice(needed.size() * width), line(width);
        tomodesk::readRows(values_, z.low, needed, slice.data());
        if (z.high != z.low) {
            std::vector<float> next(slice.size());
            tomodesk::readRows(values_, z.high, needed, next.data());
            for (std::size_t k = 0; k < slice.size(); ++k) slice[k] = blend(slice[k], next[k], z.share);
        }
        for (const Between y : std::span(ys_).subspan(rows.begin, rows.size())) {
            const float *low = &slice[(y.low - needed.begin) * width], *high = &slice[(y.high - needed.begin) * width];
            for (Index k = 0; k < width; ++k) line[k] = blend(low[k], high[k], y.share);
            for (const Between& x : xs_)
                *to++ = outside_ && !(x.inside && y.inside && z.inside) ? *outside_
                                                                        : blend(line[x.low], line[x.high], x.share);
        }
    }

private:
    Array values_;
    std::optional<float> outside_;
    std::vector<Between> xs_, ys_, zs_;
};

}  // namespace

Array regridded(const Array& values, const Grid& from, const Grid& to, std::optional<float> outside) {
    require(values.shape() == from.size && from.axes == to.axes, "the volume lies on a grid with the same axes");
    return from == to ? values : Array(std::make_shared<Regridded>(values, from, to, outside), to.size);
}

}  // namespace tomodesk
