#pragma once

#include "engine/core/numbers.hpp"
#include "engine/core/shape.hpp"

#include <cstdint>

namespace h5prism {

/// What a conversion lost. A complex element counts once, with the larger error of its parts.
/// Indices are row-major. Reports merge to the same result in any order.
struct LossReport {
    static constexpr std::uint64_t kNowhere = h5prism::kNowhere;

    std::uint64_t changed = 0; ///< This includes the clamped and the flushed values.
    std::uint64_t clamped = 0; ///< Values that did not fit the target type.
    std::uint64_t flushed = 0; ///< Values that were not zero, but were rounded to it.
    /// The largest absolute error. It is infinite where infinity or NaN became a number.
    double largestError = 0;
    std::uint64_t worst = kNowhere; ///< The first element with that error.
    std::uint64_t firstClamped = kNowhere;

    H5PRISM_HOST_DEVICE void merge(const LossReport& other) {
        changed += other.changed;
        clamped += other.clamped;
        flushed += other.flushed;
        if (other.largestError > largestError ||
            (other.largestError == largestError && other.worst < worst)) {
            largestError = other.largestError;
            worst = other.worst;
        }
        if (other.firstClamped < firstClamped) firstClamped = other.firstClamped;
    }

    /// Turns indices within `box` into indices of the array that it is part of.
    void place(const Box& box, const Extents& extents) {
        worst = indexInWhole(worst, box, extents);
        firstClamped = indexInWhole(firstClamped, box, extents);
    }

    bool operator==(const LossReport&) const = default;
};

} // namespace h5prism
