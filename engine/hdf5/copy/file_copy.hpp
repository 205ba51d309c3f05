#pragma once

#include "engine/hdf5/copy/copy_object.hpp"
#include "engine/hdf5/write/write_driver.hpp"

namespace h5prism::hdf5 {

/// A new file whose root is the copy of a group. It takes the destination's place at `commit`; without that,
/// nothing has happened. It is of the source's format, and has the user block of a whole source.
class FileCopy {
public:
    /// Refuses a bad destination at once: AlreadyExists, NotHdf5, FileInUse, FileIo, or NotAllowed if the
    /// rest of the source's own file would be lost.
    FileCopy(const Object& group, const Destination& destination);
    FileCopy(const FileCopy&) = delete;
    FileCopy& operator=(const FileCopy&) = delete;
    ~FileCopy();

    [[nodiscard]] CopyTarget target() const { return {file_.get(), &driver_}; }
    void commit(const Job& job);

private:
    void requireReplaceable(const Object& group, const Destination& destination) const;

    WriteDriver driver_;
    Handle file_;
};

} // namespace h5prism::hdf5
