#pragma once

#include "engine/hdf5/values/values.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {

/// The stored elements as an array with one more axis, which runs along an element's bytes.
[[nodiscard]] stream::Array bytesOfElements(const hdf5::Located& located);

/// Adds a dataset or a field of any type to the inputs of a pass, and gives its elements as they are stored.
/// Those that lie whole in their chunks are read as an array of bytes, and so on all cores.
class StoredRows {
public:
    /// Adds what it needs to the plan, whose kernel may then call `read`.
    StoredRows(hdf5::Located located, stream::TilePlan& plan);

    /// The smallest boxes that can be read without decoding anything twice.
    [[nodiscard]] Tiling chunks() const;
    /// True if the box is known to repeat one element, as it is unwritten.
    [[nodiscard]] bool isUniform(const Box& box) const;

    /// `box` lies within the tile. The values are valid until that worker's next call.
    [[nodiscard]] hdf5::Values read(stream::PassTile& tile, const Box& box) const;

private:
    hdf5::Located located_;
    /// The elements as an array with one more axis, which runs along an element's bytes. Empty if the rank
    /// has no room for that, or if the dataset is padded.
    std::optional<stream::Array> bytes_;
    /// That array's number among the plan's inputs. Empty where only libhdf5 can read the elements.
    std::optional<std::size_t> input_;
};

} // namespace h5prism::datasets
