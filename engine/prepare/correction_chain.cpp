#include "engine/prepare/correction_chain.hpp"

#include <algorithm>

#include "engine/backend/computed_storage.hpp"
#include "engine/backend/cpu_backend.hpp"

namespace tomodesk {
namespace {

/// Takes some views through the steps, between the back end's two scratch arrays and at last into `result`.
class Pass {
public:
    /// `moves` counts the steps that don't work in place.
    Pass(Backend& backend, std::vector<ViewTerms> views, Array result, int moves)
        : backend_(backend), views_(std::move(views)), result_(std::move(result)), movesLeft_(moves) {}

    void load(const Array& from, Range rows) {
        rows_ = rows, current_ = nextArray(from.shape().columns, rows);
        backend_.copy(from.rows(rows), current_);
    }

    void inPlace(const FrameStep& step, const Array& table = {}) {
        Array held = table ? table.rows(rows_) : Array();
        if (held && !backend_.holds(held)) backend_.copy(table.rows(rows_), held = backend_.allocate(held.shape()));
        backend_.correct({step, views_}, current_, current_, held);
    }

    /// Only the flats that these views lie between go to the back end.
    void divideByFlats(const Array& gains) {
        const int first = std::ranges::min(views_, {}, &ViewTerms::earlierFlat).earlierFlat;
        const int last = std::ranges::max(views_, {}, &ViewTerms::laterFlat).laterFlat;
        for (ViewTerms& view : views_) view.earlierFlat -= first, view.laterFlat -= first;
        inPlace(DivideByFlat{}, gains.planes({first, last + 1}));
    }

    void move(const FrameStep& step, Index columns, Range rows) {
        --movesLeft_;
        const Array to = nextArray(columns, rows);
        backend_.correct({step, views_, static_cast<int>(rows.begin - rows_.begin)}, current_, to, {});
        current_ = to, rows_ = rows;
    }

private:
    Array nextArray(Index columns, Range rows) {
        return movesLeft_ == 0 ? result_ : backend_.scratch(movesLeft_ % 2, {columns, rows.size(), std::ssize(views_)});
    }

    Backend& backend_;
    std::vector<ViewTerms> views_;
    Array result_, current_;
    Range rows_;
    int movesLeft_;
};

class ChainStorage final : public ComputedStorage {
public:
    explicit ChainStorage(CorrectionChain chain)
        : chain_(std::move(chain)), shape_(chain_.binning.binned(chain_.normalised.shape())) {
        for (const ViewTerms& view : chain_.views) {
            if (view.right != 0 || view.down != 0)
                shiftReach_ = std::max(shiftReach_, static_cast<Index>(std::abs(view.down)) + 3);
            drifts_ |= view.drift != 0;
        }
    }

    Shape shape() const { return shape_; }
    bool decodesWholePlanes() const override { return chain_.normalised.storage().decodesWholePlanes(); }

    void readRows(Index plane, Range rows, float* to) const override {
        // Bands stay in the cache from step to step, but each reads the rows around it as well.
        constexpr Index cachedPixels = Index{1} << 16;
        const Index around = shiftReach_ + phaseReach();
        const Index bandRows = decodesWholePlanes()
                                   ? rows.size()
                                   : std::max(ceilDiv(cachedPixels, shape_.columns * chain_.binning.rows), 32 * around);
        const Array result = Array::borrow(to, {shape_.columns, rows.size(), 1});
        for (const Range band : rows.split(bandRows))
            run(*host_, plane, 1, band, result.rows(band.shifted(-rows.begin)));
    }

    void computeInto(Backend& backend, const Array& part, const Array& to) const override {
        if (to.inHostMemory()) return copyValues(part, to);
        // A second pass would wait for the kernels that are queued before the first, so one is made if it nearly fits.
        const Index readPixels = rowsFor(part.storedRows()).read.size() * chain_.normalised.shape().columns;
        const Index viewsEach = std::max<Index>(part.shape().count() * 5 / 4 / readPixels / (moves() > 1 ? 2 : 1), 1);
        const Index step = part.storedPlane(1) - part.storedPlane(0);
        for (const Range views : Range{0, part.shape().planes}.split(viewsEach))
            run(backend, part.storedPlane(views.begin), step, part.storedRows(), to.planes(views));
    }

private:
    /// What each step needs of the one before it.
    struct Rows {
        Range read, fine, binned, retrieved;
    };

    Index phaseReach() const { return chain_.phase ? RetrievePhase::reach(chain_.phase->down) : 0; }
    int moves() const {
        return int{chain_.zingers.has_value()} + int{chain_.binning.any()} + int{chain_.phase.has_value()} +
               int{shiftReach_ > 0};
    }

    Rows rowsFor(Range wanted) const {
        const Range retrieved = wanted.grown(shiftReach_).within({0, shape_.rows});
        const Range binned = retrieved.grown(phaseReach()).within({0, shape_.rows});
        const Range fine = chain_.binning.sourceRows(binned);
        return {fine.grown(chain_.zingers ? 1 : 0).within({0, chain_.normalised.shape().rows}), fine, binned,
                retrieved};
    }

    void run(Backend& backend, Index firstView, Index step, Range wanted, const Array& to) const {
        const Rows rows = rowsFor(wanted);
        const Array from = chain_.normalised.everyNthPlane(firstView, step).planes({0, to.shape().planes});
        std::vector<ViewTerms> views(to.shape().planes);
        for (Index k = 0; k < std::ssize(views); ++k) views[k] = chain_.views[firstView + k * step];
        Pass pass(backend, std::move(views), to, moves());
        pass.load(from, rows.read);
        if (chain_.gains) pass.divideByFlats(chain_.gains);
        if (chain_.zingers) pass.move(*chain_.zingers, from.shape().columns, rows.fine);
        if (const Binning& bin = chain_.binning; bin.any())
            pass.move(BinPixels{{}, static_cast<int>(bin.columns), static_cast<int>(bin.rows)}, shape_.columns,
                      rows.binned);
        if (chain_.linearise.logarithm || drifts_ || chain_.stripes) pass.inPlace(chain_.linearise, chain_.stripes);
        if (chain_.bridges) pass.inPlace(BridgeStripes{}, chain_.bridges);
        if (chain_.phase) pass.move(*chain_.phase, shape_.columns, rows.retrieved);
        if (chain_.polynomial) pass.inPlace(*chain_.polynomial);
        if (shiftReach_ > 0) pass.move(ShiftFrames{}, shape_.columns, wanted);
    }

    CorrectionChain chain_;
    Shape shape_;
    /// In rows; 0 if no view moves.
    Index shiftReach_ = 0;
    bool drifts_ = false;
    std::shared_ptr<Backend> host_ = makeCpuBackend();
};

}  // namespace

Array CorrectionChain::integrals() const {
    const auto storage = std::make_shared<ChainStorage>(*this);
    return {storage, storage->shape()};
}

}  // namespace tomodesk
