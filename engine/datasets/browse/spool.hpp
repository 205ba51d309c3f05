#pragma once

#include "engine/core/progress_meter.hpp"
#include "engine/datasets/browse/value_reader.hpp"
#include "engine/hdf5/write/replacement.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {

/// An export writes rows, and a chunk may lie across more of them than fit in memory. Instead of decoding it
/// once for each slab of rows, the values then pass through a temporary file: in by chunks, out by rows.
/// All boxes are in the output's axes.
class Spool {
public:
    using Read = std::function<hdf5::Values(const Box&)>;

    /// Null if reading the source by slabs of `slabValues` costs little more, or if the disk that is to get
    /// `file` has no room to spare. The reader must outlive it.
    [[nodiscard]] static std::unique_ptr<Spool> ifWorthwhile(const ValueReader& reader, const Axes& order,
                                                             std::uint64_t slabValues,
                                                             const std::string& file);

    Spool(const ValueReader& reader, Tiling tiles, const std::string& file);

    void fill(const stream::Pass& pass, const Read& read, ProgressMeter& progress);
    /// `slab` is one run of the row-major output.
    [[nodiscard]] hdf5::Values read(const Box& slab) const;

private:
    /// Of an element, in bytes. The tiles follow one another, each in row-major order.
    [[nodiscard]] std::uint64_t offsetOf(const Coordinates& at) const;

    const ValueReader& reader_;
    Tiling tiles_;
    Extents firstTile_;
    hdf5::Replacement file_; // Never committed.
};

} // namespace h5prism::datasets
