#pragma once

#include "engine/ops/contract/einsum.hpp"

#include <bitset>
#include <optional>

namespace h5prism::ops::contract {

/// Room for all letters and the axes of an ellipsis.
using ModeSet = std::bitset<52 + kMaxRank>;

/// Values are numbered: the operands first, then the result of each pairing.
struct Pairing {
    std::size_t first = 0;
    std::optional<std::size_t> second; ///< Empty for a sum, diagonal or permutation of one value.
    ModeSet all;
    ModeSet kept;
};

struct Order {
    std::vector<Pairing> pairings; ///< The last gives the result.
    std::string text;
};

/// The cheapest way to multiply the operands two at a time; with many, a cheap one. `operands` holds
/// the modes along which each is not broadcast.
[[nodiscard]] Order cheapOrder(const Einsum& einsum, const std::vector<ModeSet>& operands);

[[nodiscard]] double elementsOf(const ModeSet& modes, const Extents& extents);

} // namespace h5prism::ops::contract
