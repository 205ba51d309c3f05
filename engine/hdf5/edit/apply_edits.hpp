#pragma once

#include "engine/core/records/edits.hpp"
#include "engine/hdf5/write/write_driver.hpp"

namespace h5prism::hdf5 {

/// Applies edits, in order, to the driver's draft. If it throws, that draft is of no more use.
[[nodiscard]] std::vector<Change> applyEdits(WriteDriver& driver, std::span<const Edit> edits,
                                             const Job& job);
/// Makes the driver's draft fit to be saved as `output`, which is another file than its own.
void relocateDraft(WriteDriver& driver, const std::string& output, const Job& job);

} // namespace h5prism::hdf5
