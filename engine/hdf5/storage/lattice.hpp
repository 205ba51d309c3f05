#pragma once

#include "engine/core/selection.hpp"
#include "engine/hdf5/library/gate.hpp"

#include <functional>
#include <optional>

namespace h5prism::hdf5 {

/// One axis of a regular hyperslab: `size` indices, in blocks that start `stride` apart.
struct Lattice {
    /// The size of an axis that goes on for as long as there is data.
    static constexpr std::uint64_t kUnlimited = ~0ULL;

    /// A range that lies on the lattice, by its positions on the range and on the lattice.
    struct Overlap {
        Range onRange;
        Range onLattice;
    };

    std::uint64_t start = 0;
    std::uint64_t stride = 1;
    std::uint64_t block = 1; ///< 1 unless there are gaps between the blocks.
    std::uint64_t size = 0;

    [[nodiscard]] bool isUnlimited() const { return size == kUnlimited; }
    [[nodiscard]] std::uint64_t at(std::uint64_t position) const {
        return start + position / block * stride + position % block;
    }
    /// How many of its indices are below `index`.
    [[nodiscard]] std::uint64_t countBelow(std::uint64_t index) const;
    /// Visits all that it shares with `range`, which is not empty, until `visit` returns false.
    void forEachOverlap(const Range& range, const std::function<bool(const Overlap&)>& visit) const;
    [[nodiscard]] bool meets(const Range& range) const;
};

/// Inside the gate: a lattice for each axis, if the dataspace's selection is all or a regular hyperslab.
/// "All" is of `extents`.
[[nodiscard]] std::optional<std::vector<Lattice>> latticesOf(std::int64_t space, const Extents& extents);

/// Inside the gate: a box around any selection. On an axis where that cannot be told, all of `extents`.
[[nodiscard]] std::vector<Lattice> boundsOf(std::int64_t space, const Extents& extents);

/// Inside the gate: one block along the unlimited axis of a regular hyperslab.
[[nodiscard]] Handle blockOf(std::int64_t space, std::uint64_t number);

/// Inside the gate: how much of its first axis a source of `extents` gives to a `region` that takes all of
/// it. That is less than the whole if it has grown since. Empty if it has shrunk, or grown along another
/// axis, where libhdf5 would put values in the wrong places.
[[nodiscard]] std::optional<std::uint64_t> rowsTaken(std::int64_t region, const Extents& extents);

/// Inside the gate: the part of a mapping's `region` whose values are `taken` from outside a source of
/// `extents`. Not valid if there is none.
[[nodiscard]] Handle lackingPart(std::int64_t region, std::int64_t taken, const Extents& extents);

} // namespace h5prism::hdf5
