#pragma once

#include "engine/core/records/complex_part.hpp"

#include <optional>

namespace h5prism::stream {

/// Marks a 64-bit integer as missing where every value may be in use. It is an arbitrary number that data is
/// very unlikely to hold.
inline constexpr std::uint64_t kMissingWideInteger = 0x8a3b'5c7d'9e1f'4835;

/// What an array holds in place of a missing value.
enum class MissingAs : std::uint8_t {
    Nan,  ///< The NaN of core/missing.hpp. Integers become floats for it.
    Mark, ///< Integers stay integers, and one value that no other element has marks them. Floats use that
          ///< NaN.
    /// These three are the values that leave a sum, a maximum and a minimum unchanged. Readers then tell
    /// where values are missing.
    Zero,
    Lowest,
    Highest,
    SkippedNan, ///< The same for floats in a reduction that skips NaN.
};

/// How an array presents the values that its file declares.
struct ValueForm {
    MissingAs missing = MissingAs::Nan;
    /// A part of each value, as float64. For real values, every part but Abs gives the value itself.
    std::optional<ComplexPart> part{};

    [[nodiscard]] bool isNeutral() const { return missing != MissingAs::Nan && missing != MissingAs::Mark; }
};

} // namespace h5prism::stream
