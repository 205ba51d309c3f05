#pragma once

#include "engine/core/calendar.hpp"
#include "engine/datasets/computed_origin.hpp"

namespace h5prism::datasets {

struct JoinedPart {
    stream::Array array;
    /// Set if its values are dates that count in other units than those of the result.
    std::optional<TimeUnits> ownTime{};
};

struct JoinOptions {
    /// The joined axis, counted among the axes of the result.
    std::size_t axis = 0;
    /// Each part is one index of a new axis. Otherwise the parts follow one another along an axis of theirs.
    bool stacks = false;
    /// The units of the result, if a part has its own.
    TimeUnits time{};
};

/// One array of all the parts, of which there is at least one. It has no name and no labels yet. Throws
/// TensorMismatch, naming the first part whose shape does not fit.
[[nodiscard]] std::shared_ptr<ComputedOrigin> joinedOrigin(std::vector<JoinedPart> parts,
                                                           const JoinOptions& options);

} // namespace h5prism::datasets
