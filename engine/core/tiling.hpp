#pragma once

#include "engine/core/shape.hpp"

namespace h5prism {

/// Cuts an array into boxes along a regular grid, numbered in row-major order.
class Tiling {
public:
    /// `phase` is how far into its grid cell each axis starts; empty means 0.
    Tiling(Extents extents, Extents cell, Coordinates phase = {});

    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] Box operator[](std::uint64_t index) const;
    [[nodiscard]] const Extents& extents() const { return extents_; }
    [[nodiscard]] const Extents& cell() const { return cell_; }
    /// Boxes along each axis.
    [[nodiscard]] const Extents& counts() const { return counts_; }
    /// The largest box's extents.
    [[nodiscard]] Extents tileExtents() const;

    /// Joins boxes, along the fastest axes first, up to about `elements` a box: long runs in memory.
    [[nodiscard]] Tiling joinedInRows(std::uint64_t elements) const;
    /// Joins boxes, along the shortest side first, up to about `elements` a box: small projections.
    [[nodiscard]] Tiling joinedInCubes(std::uint64_t elements) const;
    /// With boxes twice as long on one axis.
    [[nodiscard]] Tiling doubled(std::size_t axis) const;
    /// Doubles the boxes, along the fastest axes first, until they are as long as `spanned` on every axis, as
    /// far as they stay within `elements`.
    [[nodiscard]] Tiling grownToSpan(const Extents& spanned, std::uint64_t elements) const;
    /// With boxes of this length on one axis, from 0 on.
    [[nodiscard]] Tiling withLength(std::size_t axis, std::uint64_t length) const;
    /// The grid along the other axes.
    [[nodiscard]] Tiling without(const Axes& axes) const;
    /// The same grid within `box`, in coordinates that start at its origin.
    [[nodiscard]] Tiling within(const Box& box) const;

private:
    Extents extents_;
    Extents cell_;
    Coordinates phase_;
    Extents counts_;
    std::uint64_t size_ = 0;
};

/// Boxes of at most `elements` (at least 1) that are each one run of a row-major array.
[[nodiscard]] Tiling tileInRows(const Extents& extents, std::uint64_t elements);

/// `inner`, given relative to `outer`, in the coordinates that `outer` is given in.
[[nodiscard]] Box placeWithin(const Box& outer, Box inner);

} // namespace h5prism
