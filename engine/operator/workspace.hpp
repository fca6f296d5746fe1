#pragma once

#include <atomic>
#include <initializer_list>
#include <memory>

#include "engine/backend/backend.hpp"
#include "engine/core/ranks.hpp"
#include "engine/operator/budget.hpp"

namespace tomodesk {

/// How FBP and the projector treat a cone beam. `Auto` takes layers where they gain, judging by the job alone.
enum class ProjectorKind : std::uint8_t { Auto, Direct, Layered };

/// Back ends and the memory that work may take. It decides where arrays live, and does vector arithmetic on them
/// wherever that is.
class Workspace {
public:
    using Workers = std::vector<std::shared_ptr<Backend>>;

    /// With the usual share of what is free. `blockBytes`, unless it is 0, is the room for the pieces that work is cut
    /// into, and the size of the largest array on a card.
    explicit Workspace(std::shared_ptr<Backend> backend, Precision precision = Precision::fast, Index blockBytes = 0);
    /// The workers are all cards or all CPUs. Several share each call, so arrays stay off their cards.
    Workspace(Workers workers, Precision precision, Budget budget);

    /// The first worker.
    Backend& backend() const { return *workers_.front(); }
    const Workers& workers() const { return workers_; }
    /// Such as "cuda:0 (NVIDIA H100) + cuda:1 (NVIDIA H100)".
    std::string name() const;
    Precision precision() const { return precision_; }
    ProjectorKind projector() const { return projector_; }
    const Budget& budget() const { return budget_; }
    Ranks& ranks() const { return *ranks_; }

    /// A new workspace has the direct projector.
    Workspace withProjector(ProjectorKind kind) const;
    /// The same workers, precision and projector, as new.
    Workspace withBudget(Budget budget) const;
    /// One that puts no array on a card. Arithmetic on arrays that are partly there would be slow.
    Workspace offCard() const;
    /// One whose arrays are this rank's parts of larger ones: reductions cover all parts, and the planes of the
    /// ranks before and after are neighbours.
    Workspace across(std::shared_ptr<Ranks> ranks) const;

    /// The room that each worker has for pieces now.
    Index blockBytes() const;
    /// After OutOfDeviceMemory: halves that room. False if it is as small as can be.
    bool shrink() const;

    bool fitsOnCard(double bytes) const;
    bool fitsOnHost(double bytes) const;
    /// With undefined values: on the card, else in host memory, else in a scratch file.
    Array allocate(Shape shape) const;
    /// `array` itself, unless `allocate` has a better place for a copy.
    Array adopt(const Array& array, Progress& progress) const;
    Array adopt(const Array& array) const;
    void copy(const Array& from, const Array& to) const;
    /// Frames that are corrected as they are read pass through the card, if there is one.
    void copy(const Array& from, const Array& to, Progress& progress) const;
    /// Runs `operation` over all elements, and returns its reduction.
    double apply(const Pointwise& operation, std::initializer_list<Array> arrays) const;

private:
    Index hostPieceBytes() const;
    void limitWorkers() const;

    Workers workers_;
    Precision precision_;
    ProjectorKind projector_ = ProjectorKind::Direct;
    Budget budget_;
    Index fixedBlockBytes_ = 0;
    bool usesCard_;
    std::shared_ptr<Ranks> ranks_ = std::make_shared<Ranks>();
    std::shared_ptr<std::atomic<int>> halvings_ = std::make_shared<std::atomic<int>>(0);
};

}  // namespace tomodesk
