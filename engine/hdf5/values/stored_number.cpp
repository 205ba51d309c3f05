#include "engine/hdf5/values/stored_number.hpp"

#include "engine/core/number_text.hpp"
#include "engine/hdf5/values/wide_float_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace h5prism::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little);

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

std::uint32_t countFractionBits(const NumberLayout& layout) {
    return layout.bits - (layout.impliedLeadingBit ? 0 : 1);
}

BinaryFloat floatAt(const TypeNode& type, const std::byte* value) {
    const NumberLayout& layout = type.number;
    const UInt128 bits = loadBits(type, value);
    const std::uint32_t fractionBits = countFractionBits(layout);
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
    result.exponent = std::max(exponent, 1) - static_cast<int>(layout.exponentBias + fractionBits);
    return result;
}

/// If any bit is dropped, the lowest one that stays is set, so that a later rounding is still right.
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

BinaryFloat exactAt(const TypeNode& type, const std::byte* value) {
    if (type.number.exponentBits != 0) return floatAt(type, value);
    const Int128 integer = integerAt(type, value);
    const bool negative = type.number.isSigned && integer < 0;
    const auto bits = static_cast<UInt128>(integer);
    return {BinaryFloat::Finite, negative, negative ? -bits : bits};
}

long double realAt(const TypeNode& type, const std::byte* value) {
    const BinaryFloat number = exactAt(type, value);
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

std::string formatStored(const TypeNode& type, const std::byte* value) {
    if (type.exact) {
        std::array<std::byte, kMaxNumberBytes> number{};
        decodeNumber(type, value, number.data());
        return formatNumber(*type.dtype, number.data());
    }
    if (const auto parts = complexParts(type)) {
        const std::string imaginary = formatStored(*parts->second, value + parts->second->offset);
        return formatStored(*parts->first, value + parts->first->offset) +
               (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
    }
    const NumberLayout& layout = type.number;
    if (layout.exponentBits == 0) {
        const Int128 integer = integerAt(type, value);
        return layout.isSigned ? fmt::format("{}", integer)
                               : fmt::format("{}", static_cast<UInt128>(integer));
    }
    // A float that a standard type holds is spelled as that type's.
    const BinaryFloat number = floatAt(type, value);
    if (number.significand != 0 && (countFractionBits(layout) > 52 || layout.exponentBits > 11)) {
        return formatWideFloat(number, countFractionBits(layout));
    }
    const auto real = static_cast<double>(realAt(type, value));
    const auto single = static_cast<float>(real);
    return layout.bits <= 23 && single == real ? formatNumber(DType::Float32, &single)
                                               : formatNumber(DType::Float64, &real);
}

} // namespace h5prism::hdf5
