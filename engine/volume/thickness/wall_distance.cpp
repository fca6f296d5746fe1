// Each crossing lies off the grid along one axis only. So the distance to those of one axis is separable: a scan along
// that axis, and then Felzenszwalb and Huttenlocher's envelope of parabolas along the other two.
#include "engine/volume/thickness/wall_distance.hpp"

#include <algorithm>

#include "engine/volume/slab_work.hpp"
#include "engine/volume/surface/surface_layer.hpp"

namespace tomodesk {
namespace {

/// Material is positive throughout. The way to the nearest wall never leaves it, so air is passed over.
constexpr float air = -1, far = 1e15f;

struct Image {
    Index columns = 0, rows = 0;
    std::vector<float> values = std::vector<float>(columns * rows);

    float* row(Index y) { return values.data() + y * columns; }
};

float passedOn(float own, float neighbor, float step) {
    return lesser(own, neighbor > 0 ? neighbor + step : far);
}

void square(Image& image) {
    float* values = image.values.data();
#pragma omp simd
    for (Index k = 0; k < image.columns * image.rows; ++k) values[k] *= std::abs(values[k]);
}

/// From distances at the ends of runs to squared distances all along them.
void scanRows(Image& image, float step) {
    for (Index y = 0; y < image.rows; ++y) {
        float* row = image.row(y);
        for (Index begin = 0, end = 0; begin < image.columns; begin = ++end) {
            while (end < image.columns && row[end] > 0) ++end;
            if (end == begin) continue;
            const float first = row[begin], last = row[end - 1];
            const int length = static_cast<int>(end - begin);
#pragma omp simd
            for (int k = 0; k < length; ++k) row[begin + k] = lesser(first + k * step, last + (length - 1 - k) * step);
        }
    }
    square(image);
}

void scanColumns(Image& image, float step) {
    const auto pass = [&](Index from, Index to) {
        const float* source = image.row(from);
        float* target = image.row(to);
#pragma omp simd
        for (Index x = 0; x < image.columns; ++x) target[x] = passedOn(target[x], source[x], step);
    };
    for (Index y = 1; y < image.rows; ++y) pass(y - 1, y);
    for (Index y = image.rows - 1; y > 0; --y) pass(y, y - 1);
    square(image);
}

/// Takes squared distances on through one more axis.
class Envelope {
public:
    explicit Envelope(double step) : square_(step * step) {}

    void alongRows(Image& image) {
        for (Index y = 0; y < image.rows; ++y) alongLine(image.row(y), image.columns);
    }

    void alongColumns(Image& image) {
        constexpr Index width = 16;
        // Lines of a length that is a power of two would share a few places in the cache.
        const Index stride = image.rows | 16;
        lines_.resize(width * stride);
        for (const Range band : Range{0, image.columns}.split(width)) {
            for (Index y = 0; y < image.rows; ++y)
                for (Index k = 0; k < band.size(); ++k) lines_[k * stride + y] = image.row(y)[band.begin + k];
            for (Index k = 0; k < band.size(); ++k) alongLine(&lines_[k * stride], image.rows);
            for (Index y = 0; y < image.rows; ++y)
                for (Index k = 0; k < band.size(); ++k) image.row(y)[band.begin + k] = lines_[k * stride + y];
        }
    }

private:
    /// A parabola's place, and its value at 0.
    struct Site {
        double at = 0, lift = 0;
    };

    void alongLine(float* line, Index length) {
        sites_.resize(length);
        for (Index begin = 0, end = 0; begin < length; begin = ++end) {
            while (end < length && line[end] > 0) ++end;
            if (end > begin + 1) alongRun(line + begin, end - begin);
        }
    }

    /// The parabolas that count are those on the lower convex hull of the sites.
    void alongRun(float* run, Index length) {
        Site* hull = sites_.data();
        Index count = 0;
        for (Index k = 0; k < length; ++k) {
            if (run[k] >= far) continue;
            const Site site{1.0 * k, run[k] + square_ * k * k};
            for (; count > 1; --count) {
                const Site a = hull[count - 2], b = hull[count - 1];
                if ((b.lift - a.lift) * (site.at - b.at) < (site.lift - b.lift) * (b.at - a.at)) break;
            }
            hull[count++] = site;
        }
        if (count == 0) return;
        const Site* last = hull + count - 1;
        for (Index k = 0; k < length; ++k) {
            const double slope = 2 * square_ * k;
            while (hull < last && hull[1].lift - hull[0].lift <= slope * (hull[1].at - hull[0].at)) ++hull;
            // Rounding must not turn material into air.
            run[k] = greater<float>(hull->lift - slope * hull->at + square_ * k * k, 1e-6 * square_);
        }
    }

    double square_;
    std::vector<Site> sites_;
    std::vector<float> lines_;
};

class DistanceTransform {
public:
    DistanceTransform(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress)
        : segmentation_(segmentation),
          memory_(memory),
          progress_(progress),
          level_(memory.allocate(size_)),
          upright_(memory.allocate(size_)) {
        std::vector<float> start;
        start.reserve(segmentation.pieces.size());
        for (const Segmentation::Piece& piece : segmentation.pieces) start.push_back(piece.material ? far : air);
        blank_ = segmentation.painted(std::move(start));
    }

    Array run() {
        const std::vector<Range> slabs = Range{0, size_.planes}.split(8);
        stage(0, 0.45, std::ssize(slabs), SurfaceLayer::bytes(size_) + 4 * planeBytes(size_),
              [&](Index k) { withinPlanes(slabs[k]); });
        const Index bandRows = ceilDiv(1000, size_.columns);
        const std::vector<Range> bands = Range{0, size_.rows}.split(bandRows);
        stage(0.45, 0.7, std::ssize(bands), planeBytes({size_.columns * bandRows, size_.planes, 1}),
              [&](Index k) { acrossPlanes(bands[k]); });
        stage(0.7, 1, size_.planes, 2 * planeBytes(size_), [&](Index z) { combine(z); });
        return level_;
    }

private:
    void stage(double from, double to, Index count, double bytesEach, const std::function<void(Index)>& work) {
        const Progress::Part part(progress_, from, to);
        memory_.forEach(count, bytesEach, progress_, work);
    }

    void withinPlanes(Range slab) {
        Image alongX{size_.columns, size_.rows}, alongY = alongX, alongZ = alongX, nextZ = alongX;
        Envelope byX(voxel_.x), byY(voxel_.y);
        SurfaceLayer layer(segmentation_);
        for (Index z = slab.begin - 1; z < slab.end; ++z) {
            progress_.checkpoint();
            std::swap(alongZ, nextZ);
            alongX.values = alongY.values = alongZ.values;
            if (z + 1 < size_.planes) readRows(blank_, z + 1, {0, size_.rows}, nextZ.values.data());
            // The crossings in z that the layer below left are no part of the other two.
            for (Image* image : {&alongX, &alongY})
                for (float& value : image->values) value = value > 0 ? far : air;
            layer.forEachCube(z, [&](const SurfaceCube& cube) {
                for (std::uint8_t axis = 0; axis < 3; ++axis) {
                    const CubeEdge edge{0, axis};
                    const bool forward = (cube.material & 1) != 0;
                    if (forward == ((cube.material >> edge.to() & 1) != 0)) continue;
                    const Crossing crossing = layer.crossing(cube, edge);
                    if (crossing.cut) continue;
                    const Vector3<Index> at = cube.corner(forward ? 0 : edge.to());
                    float& seed = (axis == 0 ? alongX : axis == 1 ? alongY : forward ? alongZ : nextZ).row(at.y)[at.x];
                    seed = lesser(seed, (forward ? crossing.along : 1 - crossing.along) * voxel_[axis]);
                }
            });
            if (z < slab.begin) continue;
            scanRows(alongX, voxel_.x);
            byY.alongColumns(alongX);
            scanColumns(alongY, voxel_.y);
            byX.alongRows(alongY);
            std::ranges::transform(alongX.values, alongY.values, alongX.values.begin(), lesser<float>);
            level_.planes({z, z + 1}).write(alongX.values.data());
            upright_.planes({z, z + 1}).write(alongZ.values.data());
        }
    }

    void acrossPlanes(Range band) {
        Image image{size_.columns * band.size(), size_.planes};
        level_.rows(band).read(image.values.data());
        Envelope(voxel_.z).alongColumns(image);
        level_.rows(band).write(image.values.data());
        upright_.rows(band).read(image.values.data());
        scanColumns(image, voxel_.z);
        upright_.rows(band).write(image.values.data());
    }

    void combine(Index z) {
        Image image{size_.columns, size_.rows};
        readRows(upright_, z, {0, size_.rows}, image.values.data());
        Envelope(voxel_.x).alongRows(image);
        Envelope(voxel_.y).alongColumns(image);
        std::vector<float> buffer;
        const float* level = planeOf(level_, z, buffer);
        float* values = image.values.data();
#pragma omp simd
        for (Index k = 0; k < size_.planeSize(); ++k) {
            const float least = greater(lesser(values[k], level[k]), 0.f);
            values[k] = unit_ * (least < far ? std::sqrt(least) : 0.5f);
        }
        level_.planes({z, z + 1}).write(values);
    }

    const Segmentation& segmentation_;
    const VolumeMemory& memory_;
    Progress& progress_;
    Shape size_ = segmentation_.grid.size;
    /// The work is done in this unit, so that no square leaves the range of floats.
    float unit_ = segmentation_.grid.voxel.x;
    Vec3f voxel_ = (segmentation_.grid.voxel / unit_).as<float>();
    /// For the crossings in x and y, and for those in z.
    Array level_, upright_;
    Array blank_;
};

}  // namespace

Array wallDistance(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress) {
    return DistanceTransform(segmentation, memory, progress).run();
}

}  // namespace tomodesk
