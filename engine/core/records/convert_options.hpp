#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/output_format.hpp"
#include "engine/core/shape.hpp"

#include <optional>

namespace h5prism {

/// The user's choices for converting a dataset. An empty choice keeps what the source has.
struct ConvertOptions {
    std::optional<DType> to{};
    /// Clamps what does not fit (NaN to 0). Otherwise that is a ValueOutOfRange.
    bool saturate = false;
    std::optional<ComplexPart> part{};
    /// Axis `i` of the result is axis `permutation[i]` of the source; negative counts from the end.
    std::vector<std::int64_t> permutation{};
    std::optional<Compression> compression{};
    std::optional<ComplexStyle> complexStyle{};
    /// From 1 to 9 for gzip, which it implies, or to 22 for zstd.
    std::optional<std::int64_t> level{};
    /// The result's chunk shape. In a group it applies to the datasets of that rank.
    Extents chunks{};

    /// Throws InvalidArgument for a level that the compression lacks, or a chunk with no elements.
    void check() const;
    /// The compression that is asked for, by its name or by a level.
    [[nodiscard]] std::optional<Compression> chosenCompression() const;
    /// `to`, or else the source's type; for a part, the real type that holds it.
    [[nodiscard]] DType targetType(DType source) const;
    /// The permutation, or all axes in order. Throws InvalidArgument unless it names each axis once.
    [[nodiscard]] Axes order(std::size_t rank) const;
};

} // namespace h5prism
