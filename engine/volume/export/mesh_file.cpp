#include "engine/volume/export/mesh_file.hpp"

#include <limits>

#include "engine/io/atomic_file.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using TakeSlab = std::function<void(const MeshSlab&)>;
using ForEachSlab = std::function<void(const TakeSlab&)>;

/// Gathers small records into large writes. Both formats are little-endian, as the machine is.
class Records {
public:
    explicit Records(AtomicFile& file) : file_(file) {}

    template <class... Fields>
    void add(const Fields&... fields) {
        constexpr std::size_t writeBytes = 1 << 18;
        (bytes_.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
        ++count_;
        if (bytes_.size() >= writeBytes) flush();
    }
    void flush() {
        file_.append(bytes_);
        bytes_.clear();
    }
    Index count() const { return count_; }

private:
    AtomicFile& file_;
    std::string bytes_;
    Index count_ = 0;
};

/// 3D Slicer takes the directions from SPACE, and would otherwise guess.
constexpr std::string_view description = "tomodesk surface in mm, SPACE=LPS";

std::string stlHeader(std::uint32_t triangles) {
    return fmt::format("{:<80}", description).append(reinterpret_cast<const char*>(&triangles), sizeof triangles);
}

/// Of one length for any counts.
std::string plyHeader(Index points, Index triangles) {
    const std::string elements = fmt::format(
        "element vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
        "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
        points, triangles);
    constexpr std::size_t room = 220;
    return fmt::format("ply\nformat binary_little_endian 1.0\ncomment {:<{}}\n{}", description, room - elements.size(),
                       elements);
}

void checkCount(const std::filesystem::path& path, Index count, Index most, const char* what) {
    if (count > most)
        throw InputError("can't write {}: its format holds up to {} {}; simplify the surface, or crop the volume",
                         path.native(), most, what);
}

Index writeStl(const std::filesystem::path& path, bool overwrite, const ForEachSlab& forEachSlab) {
    AtomicFile file(path, overwrite);
    file.append(stlHeader(0));
    Records facets(file);
    forEachSlab([&](const MeshSlab& slab) {
        for (const auto& corners : slab.mesh.triangles) {
            const Vec3f a = slab.mesh.points[corners[0]], b = slab.mesh.points[corners[1]],
                        c = slab.mesh.points[corners[2]];
            const Vec3 normal = cross((b - a).as<double>(), (c - a).as<double>());
            facets.add(normal == Vec3{} ? Vec3f{} : unit(normal).as<float>(), a, b, c, std::uint16_t{0});
        }
        checkCount(path, facets.count(), std::numeric_limits<std::uint32_t>::max(), "triangles");
    });
    facets.flush();
    file.restart(stlHeader(facets.count()));
    file.commit();
    return facets.count();
}

Index writePly(const std::filesystem::path& path, bool overwrite, const ForEachSlab& forEachSlab) {
    // The faces follow all the points, so they wait in a file of their own.
    AtomicFile file(path, overwrite), waiting(path, overwrite);
    file.append(plyHeader(0, 0));
    Records points(file), faces(waiting);
    forEachSlab([&](const MeshSlab& slab) {
        const std::vector<std::uint32_t>& numbers = slab.numbers;
        for (std::size_t point = 0; point < numbers.size(); ++point)
            if (numbers[point] == points.count()) points.add(slab.mesh.points[point]);
        for (const auto& corners : slab.mesh.triangles)
            faces.add(std::uint8_t{3}, numbers[corners[0]], numbers[corners[1]], numbers[corners[2]]);
        checkCount(path, points.count(), std::numeric_limits<std::int32_t>::max(), "points");
    });
    points.flush();
    faces.flush();
    file.append(waiting);
    file.restart(plyHeader(points.count(), faces.count()));
    file.commit();
    return faces.count();
}

}  // namespace

bool isSurfaceName(const std::filesystem::path& file) {
    return hasExtension(file, ".stl") || hasExtension(file, ".ply");
}

Index writeSurface(const std::filesystem::path& file, const Segmentation& segmentation, double tolerance,
                   bool overwrite, const VolumeMemory& memory, Progress& progress) {
    if (!isSurfaceName(file)) throw InputError("can't write {}: a surface's name ends in .stl or .ply", file.native());
    return (hasExtension(file, ".stl") ? writeStl : writePly)(file, overwrite, [&](const TakeSlab& take) {
        forEachMeshSlab(segmentation, tolerance, memory, progress, take);
    });
}

}  // namespace tomodesk
