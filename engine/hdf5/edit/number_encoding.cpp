#include "engine/hdf5/edit/number_encoding.hpp"

#include "engine/hdf5/values/stored_number.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace h5prism::hdf5 {
namespace {

std::optional<Int128> parseInteger(std::string_view word) {
    const bool isNegative = word.starts_with('-');
    word.remove_prefix(isNegative ? 1 : 0);
    const int base = word.starts_with("0x") ? 16 : 10;
    word.remove_prefix(base == 16 ? 2 : 0);
    Int128 value = 0;
    for (const char& letter : word) {
        int digit = 0;
        if (std::from_chars(&letter, &letter + 1, digit, base).ec != std::errc() ||
            __builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit, &value))
            return std::nullopt;
    }
    return word.empty() ? std::nullopt : std::optional(isNegative ? -value : value);
}

void storeBits(const TypeNode& type, UInt128 bits, std::byte* to) {
    auto bytes = std::bit_cast<std::array<std::byte, kMaxNumberBytes>>(bits);
    for (std::size_t at = 0; type.number.order == ByteOrder::Vax && at + 1 < type.size; at += 2)
        std::swap(bytes[at], bytes[at + 1]);
    if (type.number.order == ByteOrder::Little) std::copy_n(bytes.begin(), type.size, to);
    else std::reverse_copy(bytes.begin(), bytes.begin() + type.size, to);
}

bool encodeInteger(const TypeNode& type, const TypedNumber& number, std::byte* to) {
    // Past 2^64 a long double has lost digits of what was typed.
    const bool isWhole = std::abs(number.wide) <= 0x1p64L && std::trunc(number.wide) == number.wide;
    if (!number.integer && !isWhole) return false;
    const Int128 value = number.integer ? *number.integer : static_cast<Int128>(number.wide);
    const unsigned spare = 128 - type.number.bits;
    storeBits(type, static_cast<UInt128>(value) << spare >> spare << type.number.firstBit, to);
    return integerAt(type, to) == value && (value >= 0 || type.number.isSigned);
}

// What the bits read back as decides whether they fit, so the formats without infinity need no rules here.
bool encodeFloat(const TypeNode& type, const TypedNumber& number, std::byte* to) {
    const NumberLayout& layout = type.number;
    const int fractionBits = static_cast<int>(layout.bits) - (layout.impliedLeadingBit ? 0 : 1);
    const long double value = fractionBits == 52 ? number.narrow : number.wide;
    const int mostExponent = (1 << layout.exponentBits) - 1;
    const UInt128 leadingBit = UInt128{1} << fractionBits;
    const auto store = [&](int exponent, UInt128 significand) {
        const UInt128 mantissa = layout.impliedLeadingBit ? significand & (leadingBit - 1) : significand;
        storeBits(type,
                  static_cast<UInt128>(std::signbit(value)) << layout.signBit |
                      static_cast<UInt128>(exponent) << layout.firstExponentBit | mantissa << layout.firstBit,
                  to);
        return realAt(type, to);
    };
    if (std::isnan(value)) {
        return std::isnan(store(mostExponent, leadingBit | leadingBit >> 1)) ||
               std::isnan(store(mostExponent, 2 * leadingBit - 1));
    }
    if (std::isinf(value)) return std::isinf(number.wide) && store(mostExponent, leadingBit) == value;
    if (value == 0) return store(0, 0) == number.wide;

    const auto bias = static_cast<int>(layout.exponentBias);
    int exponent = std::max(std::ilogb(value) + bias, 1);
    const int unit = exponent - bias - fractionBits;
    const long double units = std::nearbyint(std::ldexp(std::abs(value), -unit));
    auto significand = static_cast<UInt128>(units);
    if (significand == 2 * leadingBit) {
        significand = leadingBit;
        ++exponent;
    }
    if (significand == 0 || exponent > mostExponent) return false;
    return std::abs(store(significand < leadingBit ? 0 : exponent, significand)) == std::ldexp(units, unit);
}

} // namespace

std::optional<TypedNumber> TypedNumber::parse(std::string_view word) {
    const std::string text(word);
    if (strcasecmp(text.c_str(), "true") == 0) word = "1";
    if (strcasecmp(text.c_str(), "false") == 0) word = "0";
    if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
    TypedNumber number{parseInteger(word)};
    if (number.integer && *number.integer != 0) { // Zero may have a sign.
        number.wide = static_cast<long double>(*number.integer);
        number.narrow = static_cast<double>(*number.integer);
        return number;
    }
    const char* const begin = word.data();
    const char* const end = begin + word.size();
    const std::from_chars_result read = std::from_chars(begin, end, number.wide);
    if (!number.integer && (read.ec != std::errc() || read.ptr != end)) return std::nullopt;
    if (std::from_chars(begin, end, number.narrow).ec != std::errc())
        number.narrow = static_cast<double>(number.wide);
    return number;
}

std::pair<std::string, std::string> splitComplex(std::string_view word) {
    if (word.starts_with('(') && word.ends_with(')')) word = word.substr(1, word.size() - 2);
    std::string text(word);
    std::erase(text, ' ');
    if (!text.ends_with('j')) return {text, "0"};
    text.pop_back();
    for (std::size_t sign = text.size(); sign-- > 1;) {
        if ((text[sign] == '+' || text[sign] == '-') && text[sign - 1] != 'e' && text[sign - 1] != 'E')
            return {text.substr(0, sign), text.substr(sign)};
    }
    return {"0", text};
}

bool encodeNumber(const TypeNode& type, const TypedNumber& number, std::byte* to) {
    return type.number.exponentBits == 0 ? encodeInteger(type, number, to) : encodeFloat(type, number, to);
}

} // namespace h5prism::hdf5
