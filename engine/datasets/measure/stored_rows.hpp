#pragma once

#include "engine/hdf5/values/values.hpp"
#include "engine/stream/tile_reader.hpp"

namespace h5prism::datasets {

/// The elements of a dataset or a field as they are stored, whatever their type. Those that lie whole in
/// their chunks are read as an array of bytes, and so on all cores.
class StoredRows {
public:
    /// The job must outlive it.
    StoredRows(hdf5::Located located, const Job& job);

    /// The smallest boxes that can be read without decoding anything twice.
    [[nodiscard]] Tiling grain() const;
    /// How many threads may read within the job's budget, if each needs `extraBytes` besides.
    [[nodiscard]] unsigned affordableReaders(std::uint64_t extraBytes) const;
    /// True if the box is known to repeat one element, as it is unwritten.
    [[nodiscard]] bool isUniform(const Box& box) const;

    /// Valid until that worker's next call.
    [[nodiscard]] hdf5::Values read(const Box& box, unsigned worker);
    /// Throws FileChanged if what was read may mix two versions of the file.
    void requireUnchanged() const;

private:
    hdf5::Located located_;
    const Job& job_;
    /// With one more axis, along an element's bytes. Empty if there is no room for that, or the dataset is
    /// padded.
    std::optional<stream::Array> bytes_;
    /// Empty where only libhdf5 can read the elements.
    std::optional<stream::Readers> readers_;
};

} // namespace h5prism::datasets
