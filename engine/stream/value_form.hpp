#pragma once

#include "engine/core/records/complex_part.hpp"

#include <optional>

namespace h5prism::stream {

/// Marks a 64-bit integer as missing where every value may be in use. Nothing counts this far.
inline constexpr std::uint64_t kMissingWideInteger = 0x8a3b'5c7d'9e1f'4835;

/// What an array holds in place of a missing value.
enum class MissingAs : std::uint8_t {
    Nan,  ///< The NaN of core/missing.hpp. Integers become floats for it.
    Mark, ///< Integers stay integers, and one value that no other element has marks them. Floats use that
          ///< NaN.
    /// What leaves a sum, a maximum or a minimum as it is. Readers then tell where values are missing.
    Zero,
    Lowest,
    Highest,
    SkippedNan, ///< The same for floats in a reduction that skips NaN.
};

/// How an array presents the values that its file declares.
struct ValueForm {
    MissingAs missing = MissingAs::Nan;
    /// A part of each value, as float64. Of real values only Abs counts.
    std::optional<ComplexPart> part{};

    [[nodiscard]] bool isNeutral() const { return missing != MissingAs::Nan && missing != MissingAs::Mark; }
};

} // namespace h5prism::stream
