#pragma once

#include "engine/hdf5/library/gate.hpp"
#include "engine/hdf5/write/file_format.hpp"
#include "engine/hdf5/write/replacement.hpp"

#include <exception>

namespace h5prism::hdf5 {

class Draft;

/// Lets libhdf5 work on a Replacement, which has no name to open, and on no other file.
///
/// libhdf5 cannot close a file after a failed write, and does not always report one. So it is told
/// that every write succeeded, and the first failure is kept here.
struct WriteDriver {
    Replacement replacement;
    FileFormat format = FileFormat::Plain;
    std::exception_ptr failure{};
    /// Nothing more is written, because the file will be thrown away.
    bool abandoned = false;
    /// If set, libhdf5 works on this, and the replacement is its newest layer.
    Draft* draft = nullptr;

    /// The file that libhdf5 takes itself to be writing.
    [[nodiscard]] const std::string& path() const;

    /// Inside the gate: opens the replacement, or makes a new HDF5 file of it if it is empty. What
    /// is added can be read by HDF5 1.10, unless `newestFormat` allows more. Given `creation`, a new file
    /// has those properties in place of its format's, and the caller fills its user block.
    [[nodiscard]] Handle open(bool newestFormat, Handle creation = {});
    /// Inside the gate.
    void throwIfFailed() const {
        if (failure) std::rethrow_exception(failure);
    }
};

} // namespace h5prism::hdf5
