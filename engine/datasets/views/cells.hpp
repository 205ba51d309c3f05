#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/records/picture.hpp"

#include <vector>

namespace h5prism::datasets {

/// A grid in which each cell merges its finite values, and notes any NaN, infinity or missing value. Cells
/// start at multiples of `step`, so a picture does not shimmer as it is panned.
class Cells {
public:
    /// The cells that `box` touches, all unread. It has at least one axis and one element, and lies in an
    /// array of `extents`, which cut the last cells short. Max and Min both keep both extremes.
    Cells(const Box& box, Extents step, Extents extents, Merge merge);

    [[nodiscard]] const Extents& step() const { return step_; }
    [[nodiscard]] std::uint64_t bytes() const { return cells_.size() * sizeof(Cell); }

    /// Takes in the row-major values of `box`, which lies within the grid.
    template <class Real>
    void add(const Box& box, std::span<const Real> values);
    /// Takes in the box that the grid was made for, all of whose elements have this one value.
    void fill(const Box& box, double value);
    /// Takes in the overlapping cells of a grid whose steps divide these. For Nearest they must be equal.
    void merge(const Cells& finer);

    /// Each cell's merged value, or NaN if it has no finite one.
    [[nodiscard]] Picture picture() const;
    [[nodiscard]] Picture envelope() const;

private:
    /// What the two numbers are depends on the merge.
    struct Cell {
        double first;  ///< The least value, the scaled sum, or the element in the middle.
        double second; ///< The greatest value, or how many values `first` has taken in.
        std::uint8_t marks;
    };

    [[nodiscard]] bool keepsExtremes() const { return merge_ == Merge::Max || merge_ == Merge::Min; }
    [[nodiscard]] std::uint64_t middleOf(std::size_t axis, std::uint64_t index) const;
    [[nodiscard]] double valueOf(const Cell& cell) const;
    [[nodiscard]] Picture pictureOf(const auto& value) const;
    void addOne(Cell& cell, double value, double times) const;
    template <class Real>
    void forEachRowOfCell(const Box& box, std::span<const Real> values, const auto& take);
    void pickMiddles(const Box& box, const auto& valueAt);

    Extents step_;
    Extents extents_;
    Merge merge_;
    Coordinates first_; ///< In cells.
    Extents counts_;
    Strides strides_;
    std::vector<Cell> cells_;
};

/// Puts an infinity or a NaN in the cells of a merged picture that have one. A kind that is mixed into much
/// of the picture is left to the marks, since it would hide the data.
void flagNonFinite(Picture& picture);

/// The values of a picture that is not exact.
[[nodiscard]] std::span<double> mergedValues(Picture& picture);

} // namespace h5prism::datasets
