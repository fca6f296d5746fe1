// Paganin's filter, 1 / (1 - length^2 Laplacian) on the transmission, with the Laplacian of the pixel grid and with the
// frame's edges continued for ever. Rows are Fourier transformed; each frequency then needs only a recursion down the
// rows and one back up.
#pragma once

#include "kernels/shared/frame_operands.hpp"

namespace tomodesk {

/// From line integrals to line integrals.
struct RetrievePhase {
    /// The filter's length, in columns and in rows.
    float across = 0, down = 0;

    /// The kernel falls by e over each length, so pixels further away than this don't show in a float.
    static Index reach(float length) { return static_cast<Index>(std::ceil(16 * length)) + 8; }

    /// A multiple of 4 with small factors.
    int fftLength(Index columns) const {
        const Index least = columns + 2 * reach(across);
        int power = 4;
        while (2 * power < least) power *= 2;
        return 5 * power / 4 >= least ? 5 * power / 4 : 3 * power / 2 >= least ? 3 * power / 2 : 2 * power;
    }
};

/// `to` has the rows of `from`, as transmissions. After each come copies of its last pixel, then of its first.
struct PadTransmission : PixelStep {
    int fftLength = 0;

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float* line = o.from.row(view, row);
        const int last = static_cast<int>(o.from.shape.columns) - 1;
        const int turn = (last + 1 + fftLength) / 2;
        return [=](int column, bool) { return expf(-line[column >= turn ? 0 : lesser(column, last)]); };
    }
};

/// Filters `Count` columns of a view's row spectra, in which real and imaginary parts alternate. It divides by the
/// transform's length as well.
template <int Count>
TOMODESK_HD void filterSpectra(RetrievePhase filter, int fftLength, Block spectra, Index view, int firstColumn) {
    const int rows = static_cast<int>(spectra.shape.rows);
    float pull[Count], gain[Count], state[Count], last[Count];
    for (int k = 0; k < Count; ++k) {
        const int frequency = (firstColumn + k) / 2;
        const float sine = 2 * filter.across * sinf(3.14159265f * static_cast<float>(frequency) / fftLength);
        const float alongRow = 1 + sine * sine;
        pull[k] = 2 / (1 + sqrtf(1 + 4 * filter.down * filter.down / alongRow));
        gain[k] = 1 / (alongRow * static_cast<float>(fftLength));
        state[k] = spectra.row(view, 0)[firstColumn + k];
        last[k] = spectra.row(view, rows - 1)[firstColumn + k];
    }
    for (int row = 0; row < rows; ++row) {
        float* values = spectra.row(view, row) + firstColumn;
        for (int k = 0; k < Count; ++k) values[k] = state[k] += pull[k] * (values[k] - state[k]);
    }
    // What the way back has gathered by the time it reaches the frame.
    for (int k = 0; k < Count; ++k) state[k] = last[k] + (state[k] - last[k]) * (1 - pull[k]) / (2 - pull[k]);
    for (int row = rows - 1; row >= 0; --row) {
        float* values = spectra.row(view, row) + firstColumn;
        for (int k = 0; k < Count; ++k) values[k] = gain[k] * (state[k] += pull[k] * (values[k] - state[k]));
    }
}

/// From filtered, padded transmissions back to line integrals.
struct UnpadIntegrals : PixelStep {
    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float* line = o.from.row(view, o.firstRow + row);
        // Below this, only the transform's rounding is left.
        return [=](int column, bool) { return negativeLog(greater(line[column], 1e-7f)); };
    }
};

}  // namespace tomodesk
