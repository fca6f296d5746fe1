#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <optional>

#include "kernels/cpu/frame_rows.hpp"
#include "kernels/cpu/frame_steps.hpp"
#include "kernels/cpu/lines.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/phase_retrieval.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/fft-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

constexpr int columnsAtOnce = 32;

Block oneRow(const Block& block, Index view, Index row) {
    return {block.row(view, row), {block.shape.columns, 1, 1}};
}

/// Transforms `laneFloats` rows at once: half of them as real parts, and the others as imaginary parts.
class RowGroup {
public:
    explicit RowGroup(int length)
        : length_(length), plan_(length), lines_(Index{length} * laneFloats), spare_(Index{length + 2} * laneFloats) {}

    int length() const { return length_; }

    /// From line integrals to the spectra of their transmissions.
    void forward(const Block& frames, Index view, Range rows, const Block& spectra) {
        const auto columns = static_cast<int>(frames.shape.columns);
        const PadTransmission padding{{}, length_};
        for (Index k = 0; k < laneFloats; ++k) {
            const Block line{spare_.data() + k * columns, {columns, 1, 1}};
            makeRow(padding, {oneRow(frames, view, lesser(rows.begin + k, rows.end - 1)), line, {}, &terms_}, 0, 0);
        }
        transpose(spare_.data(), columns, laneFloats, columns, at(0), laneFloats, Write::replace);
        for (int column = columns; column < length_; ++column)
            std::copy_n(at(2 * column + 1 >= columns + length_ ? 0 : columns - 1), laneFloats, at(column));
        transformLines(plan_, lines_.data());
        for (int k = 0; k <= length_ / 2; ++k) {
            const Complex up = loadComplex<false>(at(plan_.places[k]));
            const Complex down = loadComplex<false>(at(plan_.places[(length_ - k) % length_]));
            storeComplex<false>((up + down) * 0.5f, partsAt(k));
            storeComplex<false>(Complex{up.im - down.im, down.re - up.re} * 0.5f, partsAt(k) + laneFloats);
        }
        transpose(spare_.data(), laneFloats, length_ + 2, rows.size(), spectra.row(0, rows.begin),
                  spectra.shape.columns, Write::replace);
    }

    /// And back, into `rows` of the frame, whose row 0 is `firstRow` of the spectra.
    void inverse(const Block& spectra, Index firstRow, Range rows, const Block& frames, Index view) {
        std::fill_n(spare_.data(), spare_.size(), 0.f);
        transpose(spectra.row(0, firstRow + rows.begin), spectra.shape.columns, rows.size(), length_ + 2, spare_.data(),
                  laneFloats, Write::replace);
        for (int k = 0; k <= length_ / 2; ++k) {
            const Complex real = loadComplex<false>(partsAt(k)),
                          imaginary = loadComplex<false>(partsAt(k) + laneFloats);
            // With the frequencies in reverse, the forward transform is the inverse one.
            storeComplex<false>({real.re + imaginary.im, real.im - imaginary.re}, at(k));
            storeComplex<false>({real.re - imaginary.im, real.im + imaginary.re}, at((length_ - k) % length_));
        }
        transformLines(plan_, lines_.data());
        const Index columns = frames.shape.columns;
        for (Index column = 0; column < columns; ++column)
            std::copy_n(at(plan_.places[column]), laneFloats, spare_.data() + column * laneFloats);
        transpose(spare_.data(), laneFloats, columns, rows.size(), lines_.data(), columns, Write::replace);
        for (Index k = 0; k < rows.size(); ++k) {
            const Block line{lines_.data() + k * columns, {columns, 1, 1}};
            makeRow(UnpadIntegrals{}, {line, oneRow(frames, view, rows.begin + k), {}, &terms_}, 0, 0);
        }
    }

private:
    float* at(Index position) const { return lines_.data() + position * laneFloats; }
    /// The real parts of one frequency for all rows, which the imaginary parts follow.
    float* partsAt(Index frequency) const { return spare_.data() + 2 * frequency * laneFloats; }

    int length_;
    FftPlan plan_;
    Scratch lines_, spare_;
    ViewTerms terms_;
};

/// It keeps its tables from call to call.
RowGroup& threadsGroup(int length) {
    thread_local std::optional<RowGroup> group;
    if (!group || group->length() != length) group.emplace(length);
    return *group;
}

void retrieveView(RetrievePhase filter, const FrameOperands& operands, Index view) {
    const int length = filter.fftLength(operands.from.shape.columns);
    const Shape shape{roundUp(length + 2, columnsAtOnce), operands.from.shape.rows, 1};
    const Scratch values(shape.count());
    const Block spectra{values.data(), shape};
    const std::vector<Range> read = Range{0, shape.rows}.split(laneFloats);
    const std::vector<Range> written = Range{0, operands.to.shape.rows}.split(laneFloats);
    forEachTask(std::ssize(read), [&](Index k) HWY_ATTR {
        threadsGroup(length).forward(operands.from, view, read[k], spectra);
        for (Index row = read[k].begin; row < read[k].end; ++row)
            std::fill(spectra.row(0, row) + length + 2, spectra.row(0, row + 1), 0.f);
    });
    forEachTask(shape.columns / columnsAtOnce, [&](Index strip) HWY_ATTR {
        filterSpectra<columnsAtOnce>(filter, length, spectra, 0, static_cast<int>(strip) * columnsAtOnce);
    });
    forEachTask(std::ssize(written), [&](Index k) HWY_ATTR {
        threadsGroup(length).inverse(spectra, operands.firstRow, written[k], operands.to, view);
    });
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(retrieveView);

void retrievePhase(RetrievePhase filter, const FrameOperands& operands) {
    // Isolated, or a thread that waits for its view would start another and hold a second set of spectra.
    forEachTask(operands.to.shape.planes, [&](Index view) {
        tbb::this_task_arena::isolate([&] { HWY_DYNAMIC_DISPATCH(retrieveView)(filter, operands, view); });
    });
}

}  // namespace tomodesk::cpu
#endif
