#pragma once

#include "engine/core/selection.hpp"
#include "engine/hdf5/objects/object.hpp"

namespace h5prism::hdf5 {

/// A chunk's entry in the index has a mask of the filters that were left out. libhdf5 updates the entry only
/// if the chunk's size changes, so a chunk that loses a filter but keeps its size would be decoded wrongly.
/// Make one of these before writing a selection, and mend afterwards. Both happen inside the gate.
class FilterMasks {
public:
    /// The steps of the selection must be positive.
    FilterMasks(const Object& dataset, const Selection& selection);
    void mend() const;

private:
    struct Chunk {
        Coordinates origin;
        std::uint64_t storedBytes;
    };

    const Object& dataset_;
    std::uint32_t leftOut_ = 0;
    std::vector<Chunk> chunks_;
};

} // namespace h5prism::hdf5
