#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/io/bytes/input_file.hpp"

/// Compiles a function's loops for AVX2 as well, and picks the version when the program starts. What it
/// calls must be inlined to gain.
#define TOMODESK_WIDE_LOOPS [[gnu::target_clones("avx2", "default")]]

namespace tomodesk {

/// How a file stores one pixel.
struct SampleType {
    enum class Kind { unsignedInteger, signedInteger, floatingPoint };

    Kind kind = Kind::floatingPoint;
    Index bytes = 4;
    bool bigEndian = false;
    /// The value is slope * stored + intercept.
    double slope = 1, intercept = 0;

    static Kind kindOf(bool isFloat, bool isSigned) {
        return isFloat ? Kind::floatingPoint : isSigned ? Kind::signedInteger : Kind::unsignedInteger;
    }

    /// Integers of 1, 2, 4 or 8 bytes, and floats of 2, 4 or 8.
    bool supported() const;
    /// Such as "uint16".
    std::string name() const;
    /// The largest value of an integer type.
    std::optional<double> largest() const;
};

void convertSamples(const SampleType& type, const std::byte* from, Index count, float* to);

/// Reads and converts, through a buffer that stays in the cache.
void readSamples(const ByteSource& source, Index offset, const SampleType& type, Index count, float* to);

}  // namespace tomodesk
