#pragma once

// Numbers of any layout, decoded from their bits: libhdf5's own conversions are wrong for some.
// Each function takes a type that has a dtype, and bytes that need not be aligned.

#include "engine/core/type_tree.hpp"

namespace h5prism::hdf5 {

inline constexpr std::size_t kMaxNumberBytes = 16;

/// Of a type without an exponent. An unsigned value of 128 bits keeps its bits.
[[nodiscard]] Int128 integerAt(const TypeNode& type, const std::byte* value);
/// Of a real type. Exact up to 64 significant bits; beyond, still right when rounded to a double.
[[nodiscard]] long double realAt(const TypeNode& type, const std::byte* value);
/// Writes the value as `type.dtype`, in the host's byte order.
void decodeNumber(const TypeNode& type, const std::byte* value, std::byte* to);

} // namespace h5prism::hdf5
