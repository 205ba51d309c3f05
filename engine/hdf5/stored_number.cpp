#include "engine/hdf5/stored_number.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace h5prism::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little);

__extension__ using UInt128 = unsigned __int128;

UInt128 loadBits(const TypeNode& type, const std::byte* value) {
    std::array<std::byte, kMaxNumberBytes> bytes{};
    const std::size_t size = std::min(type.size, kMaxNumberBytes);
    if (type.number.order == ByteOrder::Little) std::copy_n(value, size, bytes.begin());
    else std::reverse_copy(value, value + size, bytes.begin());
    // VAX puts its 16-bit words in falling order, each with its low byte first.
    for (std::size_t at = 0; type.number.order == ByteOrder::Vax && at + 1 < size; at += 2) {
        std::swap(bytes[at], bytes[at + 1]);
    }
    return std::bit_cast<UInt128>(bytes);
}

UInt128 bitField(UInt128 bits, std::uint32_t first, std::uint32_t count) {
    return count == 0 ? 0 : bits << (128 - first - count) >> (128 - count);
}

/// significand * 2^exponent
struct BinaryFloat {
    enum Kind : std::uint8_t { Finite, Infinite, NotANumber };

    Kind kind = Finite;
    bool negative = false;
    UInt128 significand = 0;
    int exponent = 0;
};

BinaryFloat floatAt(const TypeNode& type, const std::byte* value) {
    const NumberLayout& layout = type.number;
    const UInt128 bits = loadBits(type, value);
    const std::uint32_t fractionBits = layout.bits - (layout.impliedLeadingBit ? 0 : 1);
    const UInt128 fraction = bitField(bits, layout.firstBit, fractionBits);
    const auto exponent = static_cast<int>(bitField(bits, layout.firstExponentBit, layout.exponentBits));
    BinaryFloat result{.negative = bitField(bits, layout.signBit, 1) != 0};
    if (layout.order == ByteOrder::Vax && exponent == 0) return result;

    // VAX floats and those of 4 and 6 bits are all finite. E4M3 gives up one pattern, for NaN.
    if (exponent == (1 << layout.exponentBits) - 1 && layout.order != ByteOrder::Vax &&
        layout.exponentBits + layout.bits >= 7 && (type.dtype != DType::Float8E4M3 || fraction == 7)) {
        result.kind = fraction == 0 ? BinaryFloat::Infinite : BinaryFloat::NotANumber;
        return result;
    }
    result.significand = bitField(bits, layout.firstBit, layout.bits);
    if (layout.impliedLeadingBit && exponent != 0) result.significand |= UInt128{1} << layout.bits;
    const auto bias = static_cast<int>(std::min<std::uint64_t>(layout.exponentBias, 1 << 20));
    result.exponent = std::max(exponent, 1) - bias - static_cast<int>(fractionBits);
    return result;
}

/// A sticky lowest bit stands for all that are dropped, so that a later rounding is the only one.
long double scaled(UInt128 significand, int exponent) {
    for (; significand >> 64 != 0; ++exponent) significand = significand >> 1 | (significand & 1);
    return std::ldexp(static_cast<long double>(static_cast<std::uint64_t>(significand)), exponent);
}

void decodeReal(const TypeNode& type, DType dtype, const std::byte* value, std::byte* to) {
    if (type.exact && type.dtype == dtype) {
        const UInt128 bits = loadBits(type, value);
        std::memcpy(to, &bits, type.size);
    } else if (isInteger(dtype)) {
        const Int128 integer = integerAt(type, value);
        std::memcpy(to, &integer, byteSize(dtype));
    } else {
        const auto real = static_cast<double>(realAt(type, value));
        std::memcpy(to, &real, sizeof real);
    }
}

} // namespace

Int128 integerAt(const TypeNode& type, const std::byte* value) {
    const NumberLayout& layout = type.number;
    const UInt128 bits = bitField(loadBits(type, value), layout.firstBit, layout.bits);
    if (!layout.isSigned) return static_cast<Int128>(bits);
    return static_cast<Int128>(bits << (128 - layout.bits)) >> (128 - layout.bits);
}

long double realAt(const TypeNode& type, const std::byte* value) {
    if (type.number.exponentBits == 0) {
        const Int128 integer = integerAt(type, value);
        const auto bits = static_cast<UInt128>(integer);
        return type.number.isSigned && integer < 0 ? -scaled(-bits, 0) : scaled(bits, 0);
    }
    const BinaryFloat number = floatAt(type, value);
    if (number.kind == BinaryFloat::NotANumber) return std::numeric_limits<long double>::quiet_NaN();
    const long double magnitude = number.kind == BinaryFloat::Infinite
                                      ? std::numeric_limits<long double>::infinity()
                                      : scaled(number.significand, number.exponent);
    return number.negative ? -magnitude : magnitude;
}

void decodeNumber(const TypeNode& type, const std::byte* value, std::byte* to) {
    if (type.children.empty()) return decodeReal(type, *type.dtype, value, to);
    const auto [real, imaginary] = *complexParts(type);
    const DType part = partType(*type.dtype);
    decodeReal(*real, part, value + real->offset, to);
    decodeReal(*imaginary, part, value + imaginary->offset, to + byteSize(part));
}

} // namespace h5prism::hdf5
