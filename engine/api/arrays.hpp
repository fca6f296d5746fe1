// A caller's arrays and grids as the engine's, once they are checked. `what` names one in a message.
#pragma once

#include "engine/backend/backend.hpp"
#include "engine/job/resolve/resolved_job.hpp"
#include "tomodesk/geometry.hpp"

namespace tomodesk::api {

Shape publicShape(tomodesk::Shape shape);
Grid publicGrid(const tomodesk::Grid& grid);
Grid publicGrid(const ResolvedJob& job);

/// Throws InputError if it is null or empty.
tomodesk::Shape shapeOf(ConstArray array, std::string_view what);
void checkShape(ConstArray array, tomodesk::Shape expected, std::string_view what);
/// Throws InputError unless it is sound, and the volume fills it.
tomodesk::Grid gridOf(ConstArray volume, const Grid& grid);

tomodesk::Array onHost(ConstArray array, std::string_view what);
/// For an array in host memory, or on the back end's card.
tomodesk::Array borrowed(Backend& backend, ConstArray array, std::string_view what);

/// The device that works on these arrays: the GPU that holds either, or else `asked`. Throws InputError if they
/// overlap, are on different GPUs, or are on one that `asked` rules out.
std::string deviceFor(ConstArray input, ConstArray output, const std::string& asked);

}  // namespace tomodesk::api
