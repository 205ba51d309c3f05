#pragma once

#include "engine/core/records/volume.hpp"

namespace h5prism::datasets {

/// Merges the elements of a volume into coarser cells, in the way that keeps a rendering true: Max keeps each
/// cell's greatest value, Sum its total, and Shaded its mean. NaN is left out, and one unreadable
/// element makes its cell unreadable.
class Pool {
public:
    static constexpr std::uint64_t kCellBytes = 16;

    /// The cells that `box` touches. They start at multiples of `step`, which are powers of two.
    Pool(const Box& box, Extents step, Rendering rendering);

    /// Takes in the elements of a box within that. A row's elements lie side by side.
    template <class Real>
    void add(const Box& box, const Real* values, const Strides& strides);
    /// Takes in the box that the pool was made for, all of whose elements have this one value.
    void fill(const Box& box, double value);
    /// Takes in a pool whose cells are among these.
    void merge(const Pool& part);
    /// Writes its cells to their places in a grid for a volume of `extents`. For Sum a cell holds its total
    /// over the number of its elements, so that elements without a value count as 0.
    template <class Real>
    void write(Real* grid, const Strides& strides, const Extents& extents) const;

private:
    struct Cell {
        double value = 0;
        double count = 0; ///< NaN if the cell is unreadable.
    };

    void addTo(Cell& cell, double value, double count) const;
    /// The row's first cell. `z` and `y` count the cells of the whole grid.
    [[nodiscard]] std::size_t rowAt(std::uint64_t z, std::uint64_t y) const;
    /// How many elements of a range lie in a cell, along one axis.
    [[nodiscard]] double overlap(std::size_t axis, std::uint64_t cell, std::uint64_t first,
                                 std::uint64_t count) const;
    template <class Visit>
    void forEachCell(const Visit& visit) const;

    Extents step_;
    Rendering rendering_;
    Box box_; ///< In cells.
    std::vector<Cell> cells_;
};

} // namespace h5prism::datasets
