#pragma once

#include "engine/core/shape.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace h5prism::ops {

/// An expression in NumPy's einsum notation, matched with the shapes of its operands.
struct Einsum {
    /// The mode of each axis, as an index into `names` and `extents`.
    using Labels = std::vector<std::size_t>;

    static constexpr std::size_t kMaxOperands = 32;

    /// An axis of extent 1 is broadcast along its mode. Throws InvalidExpression, or TensorMismatch
    /// for extents that disagree.
    [[nodiscard]] static Einsum parse(std::string_view text, const std::vector<Extents>& shapes);

    [[nodiscard]] Extents resultExtents() const;
    [[nodiscard]] bool isSummed(std::size_t mode) const;

    std::vector<Labels> inputs;
    Labels output;
    std::vector<std::string> names;
    Extents extents;
};

} // namespace h5prism::ops
