#pragma once

#include "engine/datasets/tables/sparse_array.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {

/// The entries of some lines of a sparse matrix. Indices count within the array's slice. A line's places
/// ascend, and none occurs twice.
struct SparseEntries {
    struct Line {
        std::uint64_t index;
        /// The number of the entry after its last. It starts where the line before it ends.
        std::uint64_t end;
    };

    /// The part of the array that these entries lie in. All its other values are 0.
    Box box;
    /// Only the lines that have entries.
    std::vector<Line> lines;
    std::vector<std::uint64_t> places;
    /// One value for each place, of the array's type.
    HostBytes values;
};

/// A sparse matrix as blocks of whole lines with about as many entries each. A job that goes through these
/// takes time for the entries only, and none for the zeros.
class SparseBlocks {
public:
    /// Empty unless the array is a 2-D slice of a sparse matrix that has entries, with adjacent lines and
    /// ascending places, and none of those lines has more entries than a block may hold.
    [[nodiscard]] static std::optional<SparseBlocks> of(const stream::Array& array);

    [[nodiscard]] std::size_t lineAxis() const { return matrix().lineAxis; }
    /// Whether the pass is on the CPU, and has the memory for a few blocks.
    [[nodiscard]] bool suit(const stream::Pass& pass) const;
    /// For a pass in which each tile is one block. This object must outlive the plan.
    [[nodiscard]] stream::TilePlan plan() const;
    /// The memory that the entries of one block take at most.
    [[nodiscard]] std::uint64_t bytesPerBlock() const;
    void read(stream::PassTile& tile, SparseEntries& entries) const;
    /// Puts the values in row-major order, and returns the index of each within the box. The entries' lines
    /// and places are used up.
    [[nodiscard]] std::vector<std::uint64_t> sortInRows(SparseEntries& entries) const;

private:
    explicit SparseBlocks(stream::Array array) : array_(std::move(array)) {}

    [[nodiscard]] const SparseOrigin& matrix() const {
        return static_cast<const SparseOrigin&>(array_.origin());
    }
    /// The block's part of the matrix's lists of places and of values.
    [[nodiscard]] Box entriesOf(std::uint64_t block) const;
    /// Puts the entries from `first` on in the order of their places, and adds up those that share one.
    void sortLine(SparseEntries& entries, std::uint64_t first) const;

    stream::Array array_;
    /// The first line of each block, and the line after the last block, counted in the whole matrix.
    std::vector<std::uint64_t> firstLines_;
    std::uint64_t mostEntries_ = 0;
};

} // namespace h5prism::datasets
