// OME-Zarr 0.4, on Zarr 2.
#include <nlohmann/json.hpp>

#include "engine/core/in_order.hpp"
#include "engine/io/writers/output_format.hpp"
#include "engine/io/writers/reduction.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Json = nlohmann::ordered_json;

/// A few MiB to fetch for a viewer, and a plane's share of it is still an efficient write.
constexpr Shape largestChunk{128, 128, 64};

/// As even as can be, since the last chunk is stored in full.
Index chunkSide(Index side, Index largest) {
    return ceilDiv(side, ceilDiv(side, largest));
}

Json slowestFirst(Vec3 vector) {
    return {vector.z, vector.y, vector.x};
}

Json slowestFirst(Shape shape) {
    return {shape.planes, shape.rows, shape.columns};
}

/// Puts an entry for the time axis, if there is one, before those of space.
Json afterTime(const VolumeHeader& header, Index entry, Json space) {
    if (header.times > 0) space.insert(space.begin(), entry);
    return space;
}

void writeJson(const fs::path& file, const Json& json, const fs::path& shownName) {
    const std::string text = json.dump(2, ' ', /*ensure_ascii=*/true) + '\n';
    reserveFile(file, text, std::ssize(text), shownName);
}

Json imageAttributes(const VolumeHeader& header, std::size_t levels) {
    Json axes, datasets;
    if (header.times > 0) axes.push_back({{"name", "t"}, {"type", "time"}});
    for (const char* name : {"z", "y", "x"})
        axes.push_back({{"name", name}, {"type", "space"}, {"unit", "millimeter"}});
    Grid grid = header.grid;
    for (std::size_t level = 0; level < levels; ++level) {
        const Json scale{{"type", "scale"}, {"scale", afterTime(header, 1, slowestFirst(grid.voxel))}},
            translation{{"type", "translation"}, {"translation", afterTime(header, 0, slowestFirst(grid.origin))}};
        datasets.push_back(
            {{"path", std::to_string(level)}, {"coordinateTransformations", Json::array({scale, translation})}});
        grid = halved(grid);
    }
    const Json image{{"version", "0.4"}, {"name", "volume"}, {"type", "mean"}, {"axes", axes}, {"datasets", datasets}};
    return {{"multiscales", Json::array({image})}, {"tomodesk", Json::parse(header.record)}};
}

Json arrayMetadata(const VoxelLayout& level, const VolumeHeader& header) {
    Shape size = level.size;
    if (header.times > 0) size.planes = header.planesOfOneTime();
    return {{"zarr_format", 2},
            {"shape", afterTime(header, header.times, slowestFirst(size))},
            {"chunks", afterTime(header, 1, slowestFirst(level.chunk))},
            {"dtype", level.type.bytes == 1   ? "|u1"
                      : level.type.bytes == 2 ? "<u2"
                                              : "<f4"},
            {"compressor", nullptr},
            {"filters", nullptr},
            {"fill_value", 0},
            {"order", "C"},
            {"dimension_separator", "/"}};
}

}  // namespace

std::vector<VoxelLayout> zarrLevels(const fs::path& root, Shape size, const SampleType& type) {
    std::vector<VoxelLayout> levels;
    for (;; size = halved({size}).size) {
        const Shape chunk{chunkSide(size.columns, largestChunk.columns), chunkSide(size.rows, largestChunk.rows),
                          chunkSide(size.planes, largestChunk.planes)};
        levels.push_back({size, chunk, type, [root, level = levels.size()](Vector3<Index> at) {
                              return root / fmt::format("{}/{}/{}/{}", level, at.z, at.y, at.x);
                          }});
        if (std::max({size.columns, size.rows, size.planes}) <= largestChunk.columns) return levels;
    }
}

std::vector<VoxelLayout> timesInZarr(const fs::path& root, Shape size, Index times, const SampleType& type) {
    // No chunk may reach into the next time. Chunks that this makes thin are wider instead.
    const Index planes = std::max<Index>(size.planes / times, 1);
    Index depth = std::min(planes, largestChunk.planes);
    while (planes % depth != 0) --depth;
    const auto side = static_cast<Index>(largestChunk.columns * std::sqrt(1.0 * largestChunk.planes / depth));
    return {{size,
             {chunkSide(size.columns, side), chunkSide(size.rows, side), depth},
             type,
             [root, each = planes / depth](Vector3<Index> at) {
                 return root / fmt::format("0/{}/{}/{}/{}", at.z / each, at.z % each, at.y, at.x);
             }}};
}

Index layOutZarr(const fs::path& root, const VolumeHeader& header, const fs::path& shownName) {
    const std::vector<VoxelLayout> levels = header.times > 0
                                                ? timesInZarr(root, header.grid.size, header.times, header.type)
                                                : zarrLevels(root, header.grid.size, header.type);
    for (std::size_t index = 0; index < levels.size(); ++index) {
        const VoxelLayout& level = levels[index];
        const Shape chunks = level.chunks();
        Progress unheard;
        forEachInOrder(chunks.planes * chunks.rows, unheard, [&](Index row) {
            std::error_code error;
            create_directories(level.fileOf(row * chunks.columns).parent_path(), error);
            if (error) throw InputError("can't write {}: {}", shownName.native(), error.message());
            for (Index column = 0; column < chunks.columns; ++column)
                reserveFile(level.fileOf(row * chunks.columns + column), "", level.fileBytes(), shownName);
        });
        writeJson(root / std::to_string(index) / ".zarray", arrayMetadata(level, header), shownName);
    }
    writeJson(root / ".zgroup", {{"zarr_format", 2}}, shownName);
    writeJson(root / ".zattrs", imageAttributes(header, levels.size()), shownName);
    return 0;
}

}  // namespace tomodesk
