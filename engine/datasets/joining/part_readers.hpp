#pragma once

#include "engine/datasets/joining/joined_array.hpp"

namespace h5prism::datasets {

/// Whether the stored numbers of all parts mean the same, so that the first one's packing and mask can be
/// applied to the joined array as if it were one dataset. Their axes from `firstFreeAxis` on follow the
/// joined one.
[[nodiscard]] bool arePackedAlike(std::span<const JoinedPart> parts, std::size_t firstFreeAxis);

/// The type that the unpacked values of all parts are converted to, and its mark for missing values.
struct CommonType {
    DType dtype = DType::Float64;
    MissingMark mark{};
};

[[nodiscard]] CommonType commonTypeOf(std::span<const JoinedPart> parts);
/// The part's unpacked values, if they are in the common type and units as they are.
[[nodiscard]] std::optional<stream::Array> valuesAsJoined(const JoinedPart& part, const CommonType& common);

// Each of these reads selections of a part's own axes, and those within `expected` fastest. What they are
// given by reference must outlive them.

/// Gives the stored numbers.
[[nodiscard]] std::unique_ptr<stream::Origin::Reader>
storedPartReader(const stream::Array& part, const Selection& expected, const Job& job, stream::Visits visits);
/// Gives the values, in the common type and in the units of `time`.
[[nodiscard]] std::unique_ptr<stream::Origin::Reader>
unpackedPartReader(const JoinedPart& part, const CommonType& common, const TimeUnits& time,
                   const Selection& expected, const Job& job, stream::Visits visits);

} // namespace h5prism::datasets
