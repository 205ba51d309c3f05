#pragma once

#include "engine/hdf5/remote/transfer.hpp"

namespace h5prism::hdf5 {

/// Starts a transfer. One thread runs them all, so that many are in flight however few cores there are. It is
/// given up when the last copy of the result is gone. Throws NotSupported if libcurl is missing.
[[nodiscard]] std::shared_ptr<const Transfer> startTransfer(std::shared_ptr<Transfer> transfer);

} // namespace h5prism::hdf5
