#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/missing.hpp"
#include "engine/core/records/complex_part.hpp"

#include <span>
#include <vector>

namespace h5prism::datasets {

/// Values on the host, with any strides, some of which may be missing.
struct MarkedValues : ConstTensor {
    MissingMark missing{};

    /// Whether all the elements have one address, so that they repeat one value.
    [[nodiscard]] bool isUniform() const;
    /// Only that one value if they do, and otherwise all of them.
    [[nodiscard]] MarkedValues distinct() const;
    /// The values without gaps, in `scratch` unless they are so already.
    [[nodiscard]] const void* dense(HostBytes& scratch) const;
    /// A byte for each value in row-major order, 1 if it is missing. Empty if there is no mark.
    [[nodiscard]] std::vector<std::uint8_t> missingFlags() const;
    /// A part of each value as floats or doubles without gaps, in `scratch` unless they are that already.
    /// A missing one is missingValue().
    template <class Real>
    [[nodiscard]] std::span<const Real> reals(ComplexPart part, HostBytes& scratch) const;
    /// The real parts less `origin`, likewise. 64-bit integers close to it lose no digit.
    [[nodiscard]] std::span<const double> realsFrom(double origin, HostBytes& scratch) const;
};

} // namespace h5prism::datasets
