#include "engine/corrections/correction_chain.hpp"

#include <ranges>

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
        rows_ = rows;
        current_ = nextArray(from.shape().columns, rows);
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
        for (ViewTerms& view : views_) {
            view.earlierFlat -= first;
            view.laterFlat -= first;
        }
        inPlace(DivideByFlat{}, gains.planes({first, last + 1}));
    }

    void move(const FrameStep& step, Index columns, Range rows) {
        --movesLeft_;
        const Array to = nextArray(columns, rows);
        backend_.correct({step, views_, static_cast<int>(rows.begin - rows_.begin)}, current_, to, {});
        current_ = to;
        rows_ = rows;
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
        const bool drifts = std::ranges::any_of(chain_.views, [](const ViewTerms& view) { return view.drift != 0; });
        std::erase_if(chain_.steps, [&](const ChainStep& step) {
            const auto* linearise = std::get_if<Linearise>(&step.kernel);
            return linearise != nullptr && !linearise->logarithm && !drifts && !step.table;
        });
        for (const ChainStep& step : chain_.steps) {
            moves_ += step.rowsAround ? 1 : 0;
            rowsAround_ += step.rowsAround.value_or(0);
        }
    }

    Shape shape() const { return shape_; }
    bool decodesWholePlanes() const override { return chain_.normalised.storage().decodesWholePlanes(); }

    void readRows(Index plane, Range rows, float* to) const override {
        // Bands stay in the cache from step to step, but each reads the rows around it as well.
        constexpr Index cachedPixels = Index{1} << 16;
        const Index bandRows =
            decodesWholePlanes()
                ? rows.size()
                : std::max(ceilDiv(cachedPixels, shape_.columns * chain_.binning.rows), 32 * rowsAround_);
        const Array result = Array::borrow(to, {shape_.columns, rows.size(), 1});
        for (const Range band : rows.split(bandRows))
            run(*host_, plane, 1, band, result.rows(band.shifted(-rows.begin)));
    }

    void computeInto(Backend& backend, const Array& part, const Array& to) const override {
        if (to.inHostMemory()) return copyValues(part, to);
        // A second pass would wait for the kernels that are queued before the first, so one is made if it nearly fits.
        const Index readPixels = rowsFor(part.storedRows()).front().size() * chain_.normalised.shape().columns;
        const Index viewsEach = std::max<Index>(part.shape().count() * 5 / 4 / readPixels / (moves_ > 1 ? 2 : 1), 1);
        const Index step = part.storedPlane(1) - part.storedPlane(0);
        for (const Range views : Range{0, part.shape().planes}.split(viewsEach))
            run(backend, part.storedPlane(views.begin), step, part.storedRows(), to.planes(views));
    }

private:
    /// Those that each step reads, and last those that are wanted.
    std::vector<Range> rowsFor(Range wanted) const {
        std::vector<Range> rows{wanted};
        Range all{0, shape_.rows};
        for (const ChainStep& step : std::views::reverse(chain_.steps)) {
            if (std::holds_alternative<BinPixels>(step.kernel)) {
                wanted = chain_.binning.sourceRows(wanted);
                all.end = chain_.normalised.shape().rows;
            }
            wanted = wanted.grown(step.rowsAround.value_or(0)).within(all);
            rows.insert(rows.begin(), wanted);
        }
        return rows;
    }

    void run(Backend& backend, Index firstView, Index step, Range wanted, const Array& to) const {
        const std::vector<Range> rows = rowsFor(wanted);
        const Array from = chain_.normalised.everyNthPlane(firstView, step).planes({0, to.shape().planes});
        std::vector<ViewTerms> views(to.shape().planes);
        for (Index k = 0; k < std::ssize(views); ++k) views[k] = chain_.views[firstView + k * step];
        Pass pass(backend, std::move(views), to, moves_);
        pass.load(from, rows.front());
        Index columns = from.shape().columns;
        for (std::size_t k = 0; k < chain_.steps.size(); ++k) {
            const auto& [kernel, table, rowsAround] = chain_.steps[k];
            if (std::holds_alternative<BinPixels>(kernel)) columns = shape_.columns;
            if (rowsAround)
                pass.move(kernel, columns, rows[k + 1]);
            else if (std::holds_alternative<DivideByFlat>(kernel))
                pass.divideByFlats(table);
            else
                pass.inPlace(kernel, table);
        }
    }

    CorrectionChain chain_;
    Shape shape_;
    int moves_ = 0;
    Index rowsAround_ = 0;
    std::shared_ptr<Backend> host_ = makeCpuBackend();
};

}  // namespace

Array CorrectionChain::integrals() const {
    const auto storage = std::make_shared<ChainStorage>(*this);
    return {storage, storage->shape()};
}

}  // namespace tomodesk
