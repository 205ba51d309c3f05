#pragma once

#include "engine/core/file_version.hpp"
#include "engine/core/records/volume.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// A cut of three axes in memory, as float32, or as float64 where that would lose digits. A cell without a
/// value holds NaN. The cache keeps the memory for the next frame.
class Voxels {
public:
    /// Whether a kept volume that has holes will do, or is read again in case they are gone.
    enum class Holes : std::uint8_t { Keep, Retry };

    /// `source` is the array that the cut's source names. If the cut takes more than a quarter of the job's
    /// memory, its elements are merged into cells. Throws InvalidArgument unless it has three axes.
    Voxels(const stream::Array& source, const Cut& cut, Rendering rendering, Holes holes, const Job& job);

    /// They lie in host memory, and a GPU can keep them too.
    [[nodiscard]] const stream::Array& cells() const { return *cells_; }
    /// The elements in a cell along each axis, which are powers of two. The last cells may have fewer.
    [[nodiscard]] const Extents& step() const { return step_; }
    /// Describes the whole volume if that fits in memory, so that cropping changes no colour. Otherwise it
    /// describes only the cut.
    [[nodiscard]] const VolumeSurvey& survey() const;

    /// Merges this many cells into one along each axis. They are powers of two.
    void coarsen(const Extents& ratio, const Job& job);

    struct Block;

private:
    void takeAllCells();

    std::shared_ptr<const Block> block_;
    std::optional<stream::Array> cells_;
    Extents step_;
    Rendering rendering_;
    std::string key_; ///< Empty if nothing may be kept.
    std::vector<FileVersion> files_;
};

} // namespace h5prism::datasets
