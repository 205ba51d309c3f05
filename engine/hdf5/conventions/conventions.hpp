#pragma once

// What the conventions of dimension scales, netCDF, CF, NeXus, MATLAB and HDF5 images say about an object.
// Each has a reader in conventions/.

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/hdf5/objects/located.hpp"

namespace h5prism::hdf5 {

/// What is malformed is left out: it never keeps the values from being shown.
[[nodiscard]] Meaning explainDataset(const Located& located, const Job& job);
/// `source` names the group.
[[nodiscard]] Meaning explainGroup(const Source& source, const Object& group, const Job& job);

enum class MatlabKind : std::uint8_t { Plain, Characters, Logical };

/// How MATLAB reads a dataset's integers.
[[nodiscard]] MatlabKind matlabKind(const Located& located);
/// One of MATLAB's characters as UTF-8. Half of a surrogate pair is written as in "\ud83d".
[[nodiscard]] std::string matlabCharacter(Int128 code);
/// Throws UnsupportedDatatype if the values are the handle of a MATLAB object, unless the source is raw.
void refuseMatlabObject(const Located& located);

} // namespace h5prism::hdf5
