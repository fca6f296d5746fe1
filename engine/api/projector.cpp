#include "tomodesk/projector.hpp"

#include <mutex>
#include <thread>

#include "engine/api/arrays.hpp"
#include "engine/api/jobs.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/operator/operator.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk::api {

class Projector::State {
public:
    explicit State(ResolvedJob job) : grid(publicGrid(job)), job_(std::move(job)) { on(job_.choice(keys::device)); }
    /// Closing a card makes it the thread's current one.
    ~State() {
        std::jthread([this] { operators_.clear(); }).join();
    }

    void apply(bool transpose, ConstArray input, Array output, Progress& progress) {
        checkShape(transpose ? output : input, job_.grid.size, "the volume");
        checkShape(transpose ? input : output, job_.geometry.stackShape(), "the stack");
        const std::string device = deviceFor(input, output, job_.choice(keys::device));
        std::unique_lock turn(mutex_, std::defer_lock);
        while (!turn.try_lock_for(std::chrono::milliseconds(100))) progress.checkpoint();

        progress.beginStage(transpose ? "backproject" : "project");
        const Operator& matrix = on(device);
        Backend& backend = matrix.workspace().backend();
        const tomodesk::Array from = borrowed(backend, input, "the input"),
                              to = borrowed(backend, output, "the output");
        if (transpose)
            matrix.backproject(from, to, progress);
        else
            matrix.project(from, to, progress);
        backend.finish();
    }

    const Grid grid;

private:
    const Operator& on(const std::string& device) {
        std::unique_ptr<Operator>& kept = operators_[device];
        if (kept) return *kept;
        OpenedJob opened{job_};
        opened.resolved.settings.at(keys::device).value = device;
        const Workspace workspace = Resources(opened.resolved).workspace(opened);
        checkLimits(opened, workspace);
        kept = makeProjector(workspace, job_.geometry, job_.grid, supersampling(job_));
        return *kept;
    }

    const ResolvedJob job_;
    std::timed_mutex mutex_;
    std::map<std::string, std::unique_ptr<Operator>> operators_;
};

Projector::Projector(const Geometry& geometry, const Options& options, const Monitor& monitor) {
    run(monitor, [&](Progress& progress) {
        Job given;
        layOver(given, Taker::geometry, geometry.options(), progress);
        layOver(given, Taker::projector, options, progress);
        ResolvedJob job = resolveWithoutScan(given, Command::backproject);
        accept(job, progress);
        state_ = std::make_shared<State>(std::move(job));
    });
}

const Grid& Projector::grid() const {
    return state_->grid;
}

void Projector::project(ConstArray volume, Array stack, const Monitor& monitor) const {
    run(monitor, [&](Progress& progress) { state_->apply(false, volume, stack, progress); });
}

void Projector::backproject(ConstArray stack, Array volume, const Monitor& monitor) const {
    run(monitor, [&](Progress& progress) { state_->apply(true, stack, volume, progress); });
}

}  // namespace tomodesk::api
