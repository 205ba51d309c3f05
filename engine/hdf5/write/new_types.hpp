#pragma once

// Makes HDF5's datatypes, dataspaces and property lists for writing. Call these inside the gate.

#include "engine/core/type_tree.hpp"
#include "engine/hdf5/library/gate.hpp"
#include "engine/hdf5/write/dataset_layout.hpp"

namespace h5prism::hdf5 {

/// Makes a type in the host's byte order. Throws NotSupported if HDF5's own complex class is asked for and
/// cannot hold it.
[[nodiscard]] Handle makeType(DType dtype, const ComplexSpelling& spelling = {});
/// Makes a Compound, Array, Sequence, String or VariableString, or any other type that has a dtype.
[[nodiscard]] Handle makeType(const TypeNode& type, const ComplexSpelling& spelling);
[[nodiscard]] Handle makeSpace(const Extents& extents, const std::vector<bool>& unlimited = {});
/// Gives dataset creation properties the chunks of a settled layout, and adds its filters.
void setChunksAndFilters(std::int64_t properties, const DatasetLayout& layout);
/// Link creation properties that make the groups on the way.
[[nodiscard]] Handle makingGroups();

/// `check` and `own` for calls that create and that write.
inline void checkCreation(std::int64_t result) { check(result, Status::ObjectCreationFailed, "create"); }
[[nodiscard]] inline Handle ownCreated(std::int64_t id) {
    return own(id, Status::ObjectCreationFailed, "create");
}
inline void checkWrite(std::int64_t result) { check(result, Status::WriteFailed, "write"); }

} // namespace h5prism::hdf5
