#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <complex>
#include <memory>
#include <unsupported/Eigen/FFT>

#include "kernels/cpu/frame_rows.hpp"
#include "kernels/cpu/frame_steps.hpp"

namespace tomodesk::cpu {
namespace {

constexpr int columnsAtOnce = 32;
constexpr Index pixelsPerTask = Index{1} << 15;

/// Keeps its plans from call to call.
Eigen::FFT<float>& threadsTransform() {
    using Fft = Eigen::FFT<float>;
    thread_local Fft fft(Fft::impl_type(), static_cast<Fft::Flag>(Fft::HalfSpectrum | Fft::Unscaled));
    return fft;
}

Block oneRow(const Block& block, Index view, Index row) {
    return {block.row(view, row), {block.shape.columns, 1, 1}};
}

void retrieveView(RetrievePhase filter, const FrameOperands& operands, Index view) {
    const int length = filter.fftLength(operands.from.shape.columns);
    const Shape shape{roundUp(length + 2, columnsAtOnce), operands.from.shape.rows, 1};
    const auto values = std::make_unique_for_overwrite<float[]>(shape.count());
    const Block spectra{values.get(), shape};
    const auto spectrum = [&](Index row) { return reinterpret_cast<std::complex<float>*>(spectra.row(0, row)); };

    forEachBand(shape, pixelsPerTask, [&](Index, Range rows) {
        std::vector<float> padded(length);
        const Block line{padded.data(), {length, 1, 1}};
        for (Index row = rows.begin; row < rows.end; ++row) {
            makeRow(PadTransmission{{}, length}, {oneRow(operands.from, view, row), line, {}, operands.views}, 0, 0);
            threadsTransform().fwd(spectrum(row), padded.data(), length);
            std::fill(spectra.row(0, row) + length + 2, spectra.row(0, row + 1), 0.f);
        }
    });
    forEachTask(shape.columns / columnsAtOnce, [&](Index strip) {
        filterSpectra<columnsAtOnce>(filter, length, spectra, 0, static_cast<int>(strip) * columnsAtOnce);
    });
    forEachBand({length, operands.to.shape.rows, 1}, pixelsPerTask, [&](Index, Range rows) {
        std::vector<float> padded(length);
        const Block line{padded.data(), {length, 1, 1}};
        for (Index row = rows.begin; row < rows.end; ++row) {
            threadsTransform().inv(padded.data(), spectrum(operands.firstRow + row), length);
            makeRow(UnpadIntegrals{}, {line, oneRow(operands.to, view, row), {}, operands.views}, 0, 0);
        }
    });
}

}  // namespace

void retrievePhase(RetrievePhase filter, const FrameOperands& operands) {
    // Isolated, or a thread that waits for its view would start another and hold a second set of spectra.
    forEachTask(operands.to.shape.planes,
                [&](Index view) { tbb::this_task_arena::isolate([&] { retrieveView(filter, operands, view); }); });
}

}  // namespace tomodesk::cpu
