#pragma once

// Makes the copy of one dataset, without its attributes.

#include "engine/hdf5/copy/copy_object.hpp"
#include "engine/hdf5/copy/relocation.hpp"

namespace h5prism::hdf5 {

/// Where a new link goes.
struct LinkPlace {
    std::int64_t group;
    std::string name;
    std::int64_t properties; ///< They tell how the name is encoded.
};

struct CreatedDataset {
    Handle handle;
    /// It needs no values written: it is virtual, or libhdf5 has copied them.
    bool isComplete = false;
};

/// Inside the gate. `type` is the copy's own, and `recoding` may be null.
[[nodiscard]] CreatedDataset createCopy(const Located& source, std::int64_t type, const Recoding* recoding,
                                        const LinkPlace& place, const Relocation& relocation);

/// Inside the gate: whether the dataset is virtual, and its copy needs other names for its source files.
[[nodiscard]] bool changesMappings(const Object& dataset, const Relocation& relocation);

/// Copies the values of a dataset to one with the same chunks and filters, without decoding them if it can.
/// It calls `onBytes` after each piece.
void copyStoredValues(const Located& source, std::int64_t copy,
                      const std::function<void(std::uint64_t)>& onBytes);
/// Copies them through libhdf5, to a dataset with any layout. `mend` may change each slab's packed values.
void copyValuesInSlabs(const Located& source, std::int64_t copy,
                       const std::function<void(std::byte* values, std::uint64_t count)>& mend);

} // namespace h5prism::hdf5
