#pragma once

#include "engine/core/records/edits.hpp"
#include "engine/hdf5/write/write_driver.hpp"

namespace h5prism::hdf5 {

/// Applies edits, in order, to the driver's draft. If it throws, that draft is of no more use.
[[nodiscard]] std::vector<Change> applyEdits(WriteDriver& driver, std::span<const Edit> edits,
                                             const Job& job);

} // namespace h5prism::hdf5
