#pragma once

// HDF5's datatypes and dataspaces as plain data. Call these inside the gate.

#include "engine/core/type_tree.hpp"

namespace h5prism::hdf5 {

/// Throws LimitExceeded for a type nested too deeply, and Damaged for one that contradicts itself.
[[nodiscard]] TypeNode describeType(std::int64_t type);

struct Space {
    /// A null dataspace has one axis of extent 0, so that it needs no case of its own.
    Extents extents;
    bool isNull = false;
};

[[nodiscard]] Space describeSpace(std::int64_t space);

} // namespace h5prism::hdf5
