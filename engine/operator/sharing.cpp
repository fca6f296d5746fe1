#include "engine/operator/sharing.hpp"

#include <thread>

namespace tomodesk {

void sharePieces(const Workspace& workspace, Index pieces, Progress& progress,
                 const std::function<void(Backend& backend, const PieceQueue& takePieces)>& worker) {
    Progress all({}, &progress);
    std::atomic<Index> next = 0;
    std::atomic<double> done = 0;
    const PieceQueue takePieces = [&](const PieceWork& work) {
        for (Index piece = next++; piece < pieces; piece = next++) {
            double reported = 0;
            const auto report = [&](const std::string&, double fraction) {
                progress.advance((done += fraction - std::exchange(reported, fraction)) / pieces);
            };
            Progress own({.advanced = report}, &all);
            work(piece, own);
            own.advance(1);
        }
    };
    std::once_flag first;
    std::exception_ptr failure;
    const auto run = [&](Backend& backend) {
        try {
            worker(backend, takePieces);
        } catch (...) {
            std::call_once(first, [&] { failure = std::current_exception(); });
            all.requestStop();
        }
    };
    {
        std::vector<std::jthread> others;
        for (Index k = 1; k < std::min(pieces, std::ssize(workspace.workers())); ++k)
            others.emplace_back(run, std::ref(*workspace.workers()[k]));
        run(workspace.backend());
    }
    if (failure) std::rethrow_exception(failure);
    progress.advance(1);
}

}  // namespace tomodesk
