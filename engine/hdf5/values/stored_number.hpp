#pragma once

// Numbers of any layout, decoded from their bits: libhdf5's own conversions are wrong for some.
// Each function takes a type that has a dtype, and bytes that need not be aligned.

#include "engine/core/type_tree.hpp"

namespace h5prism::hdf5 {

inline constexpr std::size_t kMaxNumberBytes = 16;

__extension__ using UInt128 = unsigned __int128;

/// significand * 2^exponent
struct BinaryFloat {
    enum Kind : std::uint8_t { Finite, Infinite, NotANumber };

    Kind kind = Finite;
    bool negative = false;
    UInt128 significand = 0;
    int exponent = 0;

    bool operator==(const BinaryFloat&) const = default;
};

/// Reads a type without an exponent. An unsigned value of 128 bits keeps its bits.
[[nodiscard]] Int128 integerAt(const TypeNode& type, const std::byte* value);
/// Reads a real number with all of its bits.
[[nodiscard]] BinaryFloat exactAt(const TypeNode& type, const std::byte* value);
/// Reads a real number, exactly if it has up to 64 significant bits. A wider one is still right when rounded
/// to a double.
[[nodiscard]] long double realAt(const TypeNode& type, const std::byte* value);
/// Writes the value as `type.dtype`, in the host's byte order.
void decodeNumber(const TypeNode& type, const std::byte* value, std::byte* to);
/// Every digit of an integer, and the shortest text that reads back as the same float.
[[nodiscard]] std::string formatStored(const TypeNode& type, const std::byte* value);

} // namespace h5prism::hdf5
