#pragma once

#include "engine/hdf5/file/superblock.hpp"
#include "engine/hdf5/remote/remote_file.hpp"

namespace h5prism::hdf5 {

/// Holds all parts of the object header that libhdf5 is loading from a remote file.
///
/// If the read of a later part fails, libhdf5 keeps the earlier ones as if they were the whole header, and
/// the object has lost attributes or links from then on. So any wait must fall in the read of the first part.
class WholeHeader {
public:
    /// Call it with what libhdf5 has read at `address`. If a header starts there, this returns when all of
    /// it has arrived. Throws as a read does.
    void complete(const RemoteFile& file, std::uint64_t address, std::string_view start);

private:
    std::optional<Superblock> superblock_;
    /// Where each part starts and ends.
    std::map<std::uint64_t, std::uint64_t> parts_;
    RemoteFile::Pieces pieces_;
};

} // namespace h5prism::hdf5
