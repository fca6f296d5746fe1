#include "engine/io/bytes/samples.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "kernels/base/errors.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {
namespace {

static_assert(std::endian::native == std::endian::little);

std::uint8_t swapped(std::uint8_t bits) {
    return bits;
}
std::uint16_t swapped(std::uint16_t bits) {
    return __builtin_bswap16(bits);
}
std::uint32_t swapped(std::uint32_t bits) {
    return __builtin_bswap32(bits);
}
std::uint64_t swapped(std::uint64_t bits) {
    return __builtin_bswap64(bits);
}

template <class Value, class Bits>
[[gnu::always_inline]] inline void convertAs(const SampleType& type, const std::byte* __restrict from, Index count,
                                             float* __restrict to) {
    const auto sample = [from](Index index, bool swap) {
        Bits bits;
        std::memcpy(&bits, from + index * sizeof(Bits), sizeof(Bits));
        return std::bit_cast<Value>(swap ? swapped(bits) : bits);
    };
    if (type.slope != 1 || type.intercept != 0)
        for (Index i = 0; i < count; ++i)
            to[i] = type.slope * static_cast<double>(sample(i, type.bigEndian)) + type.intercept;
    else if (type.bigEndian)
        for (Index i = 0; i < count; ++i) to[i] = static_cast<float>(sample(i, true));
    else
        for (Index i = 0; i < count; ++i) to[i] = static_cast<float>(sample(i, false));
}

template <class Bits, class Float>
[[gnu::always_inline]] inline void convertSized(const SampleType& type, const std::byte* from, Index count, float* to) {
    switch (type.kind) {
        case SampleType::Kind::unsignedInteger:
            return convertAs<Bits, Bits>(type, from, count, to);
        case SampleType::Kind::signedInteger:
            return convertAs<std::make_signed_t<Bits>, Bits>(type, from, count, to);
        case SampleType::Kind::floatingPoint:
            if constexpr (!std::is_void_v<Float>) convertAs<Float, Bits>(type, from, count, to);
    }
}

TOMODESK_WIDE_LOOPS void convertAny(const SampleType& type, const std::byte* from, Index count, float* to) {
    if (type.bytes == 1) convertSized<std::uint8_t, void>(type, from, count, to);
    if (type.bytes == 2) convertSized<std::uint16_t, _Float16>(type, from, count, to);
    if (type.bytes == 4) convertSized<std::uint32_t, float>(type, from, count, to);
    if (type.bytes == 8) convertSized<std::uint64_t, double>(type, from, count, to);
}

}  // namespace

bool SampleType::supported() const {
    return bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && kind != Kind::floatingPoint);
}

std::string SampleType::name() const {
    return fmt::format("{}{}", std::array{"uint", "int", "float"}.at(static_cast<int>(kind)), 8 * bytes);
}

std::optional<double> SampleType::largest() const {
    if (kind == Kind::floatingPoint || !(slope > 0)) return std::nullopt;
    return slope * (std::ldexp(1.0, 8 * bytes - (kind == Kind::signedInteger ? 1 : 0)) - 1) + intercept;
}

void convertSamples(const SampleType& type, const std::byte* from, Index count, float* to) {
    require(type.supported(), "the sample type was checked");
    convertAny(type, from, count, to);
}

void readSamples(const ByteSource& source, Index offset, const SampleType& type, Index count, float* to) {
    const bool asInMemory = type.kind == SampleType::Kind::floatingPoint && type.bytes == sizeof(float) &&
                            !type.bigEndian && type.slope == 1 && type.intercept == 0;
    if (asInMemory) return source.read(offset, count * type.bytes, to);
    const Index step = lesser(count, (Index{1} << 18) / type.bytes);
    const auto buffer = std::make_unique_for_overwrite<std::byte[]>(step * type.bytes);
    for (const Range piece : Range{0, count}.split(step)) {
        source.read(offset + piece.begin * type.bytes, piece.size() * type.bytes, buffer.get());
        convertSamples(type, buffer.get(), piece.size(), to + piece.begin);
    }
}

}  // namespace tomodesk
