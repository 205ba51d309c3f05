#pragma once

// Reads typed numbers, and stores them in any layout. It is the inverse of values/stored_number.hpp.

#include "engine/core/type_tree.hpp"

namespace h5prism::hdf5 {

struct TypedNumber {
    /// The exact value, if the number was written as a decimal or hexadecimal integer.
    std::optional<Int128> integer;
    /// The nearest long double and the nearest double. Taking one from the other would round twice.
    long double wide = 0;
    double narrow = 0;

    /// Also reads nan, inf, true and false. Empty if it is no real number.
    [[nodiscard]] static std::optional<TypedNumber> parse(std::string_view word);
    [[nodiscard]] static TypedNumber of(long double value) { return {{}, value, static_cast<double>(value)}; }
};

/// The real and the imaginary part of a word such as "1-2.5j", "3j" or "4". They may be no numbers.
[[nodiscard]] std::pair<std::string, std::string> splitComplex(std::string_view word);

/// Writes a real number as `type` stores it. Returns false if an integer type cannot hold it exactly, or if
/// it would become zero or infinite in a float type.
[[nodiscard]] bool encodeNumber(const TypeNode& type, const TypedNumber& number, std::byte* to);

} // namespace h5prism::hdf5
