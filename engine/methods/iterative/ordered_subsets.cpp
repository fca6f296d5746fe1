#include "engine/methods/iterative/ordered_subsets.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

#include "engine/methods/iterative/data_term.hpp"

namespace tomodesk {
namespace {

class OrderedSubsets final : public Solver {
public:
    /// `spare` is a volume.
    OrderedSubsets(const Problem& problem, DataTerm dataTerm, Array start, Array spare, Descend update, Index subsets,
                   ViewOrder order)
        : system_(problem.system),
          vectors_(system_->workspace()),
          dataTerm_(std::move(dataTerm)),
          update_(update),
          order_(order),
          volume_(std::move(start)),
          spare_(std::move(spare)),
          residual_(vectors_.allocate(system_->stackShape())),
          dataNorm_(dataTerm_.dataNorm(residual_)),
          subsets_(subsets) {
        const Shape shape = system_->volumeShape();
        constexpr Index mostBytesKept = Index{512} << 20;
        keepsWeights_ =
            subsets == 1 ||
            !vectors_.ranks().any(shape.bytes() > std::min(vectors_.blockBytes() / 4, mostBytesKept) / subsets);
        if (subsets > 1) partial_ = vectors_.allocate(shape);
        if (problem.volumeMask) volumeMask_ = keepsWeights_ ? problem.volumeMask : vectors_.adopt(problem.volumeMask);
        for (Index k = 0; k < subsets; ++k) {
            subsets_[k].system = subsets == 1 ? system_ : system_->everyNthView(k, subsets);
            subsets_[k].weights = keepsWeights_ || k == 0 ? vectors_.allocate(shape) : subsets_[0].weights;
        }
    }

    void prepare(Progress& progress) {
        const auto count = static_cast<double>(subsets_.size());
        if (keepsWeights_)
            for (Index k = 0; k < std::ssize(subsets_); ++k)
                within(progress, k / count, (k + 1) / count, [&] { weighVoxels(k, progress); });
        if (keepsWeights_) volumeMask_ = {};
    }

    Array volume() const override { return volume_; }
    SolverState state() override { return {{{"volume", volume_}}}; }

private:
    struct Subset {
        std::shared_ptr<const Operator> system;
        /// C; if there is no room for each subset's, all share one array and it is made anew at each visit.
        Array weights;
        std::optional<float> largestSum;
    };

    double dataNorm() const override { return dataNorm_; }

    double step(Progress& progress) override {
        if (!residualIsCurrent_) within(progress, 0, 0, [&] { dataTerm_.measureStart(volume_, residual_, progress); });
        residualIsCurrent_ = false;
        // The iterate itself is written last, so that a stop leaves it whole.
        const double share = subsets_.size() == 1 ? 0.5 : 0.7, each = share / static_cast<double>(subsets_.size());
        Index visits = 0;
        for (const Index k : Subsets{std::ssize(subsets_), order_}.visits(iterationsDone())) {
            const Progress::Part part(progress, visits * each, (visits + 1) * each);
            if (visits > 0) std::swap(partial_, spare_);
            visit(k, visits > 0 ? partial_ : volume_, visits > 0, progress);
            ++visits;
        }
        const double norm = within(progress, share, 1, [&] { return dataTerm_.measure(spare_, residual_, progress); });
        std::swap(volume_, spare_);
        residualIsCurrent_ = true;
        return norm;
    }

    /// spare = `from`, improved by the views of subset k.
    void visit(Index k, const Array& from, bool needsResidual, Progress& progress) {
        const Subset& subset = subsets_[k];
        const Array residual = residual_.everyNthPlane(k, std::ssize(subsets_));
        const double projected = needsResidual ? 0.4 : 0, backprojected = keepsWeights_ ? 1 : 0.7;
        if (needsResidual) {
            within(progress, 0, projected, [&] { subset.system->project(from, residual, progress); });
            dataTerm_.weigh(residual, k, std::ssize(subsets_));
        }
        within(progress, projected, backprojected, [&] { subset.system->backproject(residual, spare_, progress); });
        if (!keepsWeights_) within(progress, backprojected, 1, [&] { weighVoxels(k, progress); });
        vectors_.apply(update_, {spare_, from, subset.weights});
    }

    /// Overwrites the subset's residuals.
    void weighVoxels(Index k, Progress& progress) {
        Subset& subset = subsets_[k];
        const Array ones = residual_.everyNthPlane(k, std::ssize(subsets_));
        vectors_.fill(ones, 1);
        vectors_.mask(ones, dataTerm_.weights().everyNthPlane(k, std::ssize(subsets_)));
        subset.system->backproject(ones, subset.weights, progress);
        subset.largestSum = invertSums(*system_, subset.weights, volumeMask_, subset.largestSum);
    }

    std::shared_ptr<const Operator> system_;
    Vectors vectors_;
    DataTerm dataTerm_;
    Descend update_;
    ViewOrder order_;
    Array volume_, spare_, partial_, volumeMask_, residual_;
    double dataNorm_;
    std::vector<Subset> subsets_;
    bool keepsWeights_ = false, residualIsCurrent_ = false;
};

std::unique_ptr<Solver> prepared(std::unique_ptr<OrderedSubsets> solver, Progress& progress) {
    within(progress, 0.5, 1, [&] { solver->prepare(progress); });
    return solver;
}

/// Makes `volume` 1 in the voxels that may change and that some ray sees, and 0 elsewhere. Returns the attenuation at
/// which its projections would be as large as the data.
float evenStart(const Problem& problem, const DataTerm& dataTerm, const Array& volume, Progress& progress) {
    const Operator& system = *problem.system;
    const Vectors vectors(system.workspace());
    const Array stack = vectors.allocate(system.stackShape()), seen = vectors.allocate(system.volumeShape());
    within(progress, 0, 0.5, [&] { system.backproject(dataTerm.weights(), seen, progress); });
    vectors.fill(volume, 1);
    vectors.mask(volume, seen);
    vectors.mask(volume, problem.volumeMask);
    within(progress, 0.5, 1, [&] { system.project(volume, stack, progress); });
    const double lengths = vectors.norm(stack);
    return lengths > 0 ? static_cast<float>(dataTerm.dataNorm(stack) / lengths) : 0;
}

}  // namespace

std::vector<Index> Subsets::visits(Index iteration) const {
    std::vector<Index> visits(count);
    std::iota(visits.begin(), visits.end(), 0);
    if (order == ViewOrder::random) std::ranges::shuffle(visits, std::mt19937(iteration));
    if (order != ViewOrder::scattered) return visits;
    // Steps of the golden ratio always land in one of the widest gaps that earlier ones have left.
    std::vector<Index> byPlace = visits;
    std::ranges::sort(byPlace, {}, [](Index visit) { return std::fmod(visit * std::numbers::phi, 1.0); });
    for (Index subset = 0; subset < count; ++subset) visits[byPlace[subset]] = subset;
    return visits;
}

std::unique_ptr<Solver> makeSart(const Problem& problem, Subsets subsets, double relaxation, Bounds bounds,
                                 Progress& progress) {
    const Descend update{.step = static_cast<float>(relaxation), .bounds = bounds};
    const Array start = startingVolume(problem, update.bounds);
    const Array spare = problem.system->workspace().allocate(start.shape());
    const DataTerm dataTerm(problem, within(progress, 0, 0.5, [&] { return rayWeights(problem, spare, progress); }));
    return prepared(
        std::make_unique<OrderedSubsets>(problem, dataTerm, start, spare, update, subsets.count, subsets.order),
        progress);
}

std::unique_ptr<Solver> makeOsem(const Problem& problem, Subsets subsets, Bounds bounds, Progress& progress) {
    // Shares of the even start.
    constexpr float lifted = 0.01f, negligible = 1e-9f;
    const Vectors vectors(problem.system->workspace());
    Descend update{.bounds = bounds, .relative = true};
    const DataTerm dataTerm(problem, true);
    const Array start = startingVolume(problem, {}), spare = vectors.allocate(start.shape());
    const float level = within(progress, 0, 0.5, [&] { return evenStart(problem, dataTerm, spare, progress); });
    update.negligible = negligible * level;
    // A voxel can't leave 0, so a start that is 0 wherever it may change is none at all.
    vectors.mask(start, problem.volumeMask);
    if (vectors.infinityNorm(start) == 0) vectors.axpby(0, start, level, spare);
    vectors.apply(LiftNegatives{.value = lifted * level}, {start});
    vectors.clamp(start, update.bounds);
    vectors.mask(start, problem.volumeMask, problem.start);
    return prepared(
        std::make_unique<OrderedSubsets>(problem, dataTerm, start, spare, update, subsets.count, subsets.order),
        progress);
}

}  // namespace tomodesk
