#pragma once

// Most datasets of two files that are compared are equal, and many are small. Their stored bytes tell that
// far sooner than opening them would.

#include "engine/hdf5/objects/children.hpp"

#include <span>

namespace h5prism::datasets {

enum class Sameness : std::uint8_t {
    Unknown,
    /// The type, the shape and the values are the same, and mean the same if the attributes are equal.
    ButForAttributes,
    Whole,
};

using LinkPair = std::pair<const hdf5::Child*, const hdf5::Child*>;

/// What the bytes say of each pair of hard links of two groups. It works on all cores.
[[nodiscard]] std::vector<Sameness> compareStoredBytes(const hdf5::Object& a, const hdf5::Object& b,
                                                       std::span<const LinkPair> links, const Job& job);

} // namespace h5prism::datasets
