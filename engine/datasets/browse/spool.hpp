#pragma once

#include "engine/core/progress_meter.hpp"
#include "engine/datasets/browse/value_reader.hpp"
#include "engine/hdf5/write/replacement.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {

/// An export writes rows, and a chunk may lie across more of them than fit in memory. So that it is not
/// decoded once for each tile of rows, the values then pass through a temporary file: they are written by
/// chunks and read back by rows. All boxes are in the output's order of axes.
class Spool {
public:
    using Read = std::function<hdf5::Values(const Box&)>;

    /// Null if reading the source in tiles of `tileValues` costs little more, or if the disk that is to get
    /// `file` has no room to spare. The reader must outlive the spool.
    [[nodiscard]] static std::unique_ptr<Spool> ifWorthwhile(const ValueReader& reader, const Axes& order,
                                                             std::uint64_t tileValues,
                                                             const std::string& file);

    Spool(const ValueReader& reader, Tiling tiles, const std::string& file);

    void fill(const stream::Pass& pass, const Read& read, ProgressMeter& progress);
    /// `rows` must be contiguous in the row-major output.
    [[nodiscard]] hdf5::Values read(const Box& rows) const;

private:
    /// The offset in bytes of an element in the file, where the tiles follow one another, each in row-major
    /// order.
    [[nodiscard]] std::uint64_t offsetOf(const Coordinates& at) const;

    const ValueReader& reader_;
    Tiling tiles_;
    Extents firstTile_;
    // The file is never committed, and so disappears with the spool.
    hdf5::Replacement file_;
};

} // namespace h5prism::datasets
