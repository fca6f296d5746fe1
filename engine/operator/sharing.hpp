#pragma once

#include <functional>

#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// Does one piece of work, and reports its fraction from 0 to 1.
using PieceWork = std::function<void(Index piece, Progress& progress)>;
/// Calls its argument for the next piece that no worker has taken, until none is left.
using PieceQueue = std::function<void(const PieceWork&)>;

/// Runs `worker` for each of the workspace's, on a thread of its own. A faster one comes back for pieces more often,
/// and so takes more of them. If one fails, the others stop.
void sharePieces(const Workspace& workspace, Index pieces, Progress& progress,
                 const std::function<void(Backend& backend, const PieceQueue& takePieces)>& worker);

/// Enough for several workers to end at about the same time.
inline Index piecesToShare(const Workspace& workspace) {
    return workspace.workers().size() > 1 ? 3 * std::ssize(workspace.workers()) : 1;
}

inline Progress::Part partFor(Progress& progress, Range range, Index count) {
    return {progress, static_cast<double>(range.begin) / count, static_cast<double>(range.end) / count};
}

}  // namespace tomodesk
