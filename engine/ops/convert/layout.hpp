#pragma once

// A conversion as plain data, for both back ends.

#include "engine/ops/convert/convert.hpp"
#include "engine/ops/convert/rule.hpp"

namespace h5prism::ops::conversion {

/// Two tensors with their axes joined where both allow it, so that row-major indices stay the same.
/// The rank is at least 1.
struct Layout {
    Extents extents;
    Strides source;
    Strides target;
    /// The bytes of an element, or 0 for packed bits.
    std::size_t sourceBytes = 0;
    std::size_t targetBytes = 0;
    Recipe recipe{};
    /// Elements move unchanged, down to the payload of a NaN.
    bool copies = false;

    [[nodiscard]] bool transposes() const;
    /// From float32 to float64 or back, real or complex.
    [[nodiscard]] bool changesPrecisionOnly() const;
};

[[nodiscard]] Layout makeLayout(const Conversion& conversion);

/// The axes from the shortest stride to the longest. Those that repeat a value come last.
[[nodiscard]] Axes fastestFirst(const Strides& strides);

/// A box of at most `capacity` elements that is contiguous over long ranges in both tensors. Each side is a
/// power of two or the whole axis, and at most two are neither 1 nor whole.
[[nodiscard]] Extents chooseTile(const Layout& layout, std::uint64_t capacity);

} // namespace h5prism::ops::conversion
