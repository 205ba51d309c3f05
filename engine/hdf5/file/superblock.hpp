#pragma once

// What the start of a file says about it, read without libhdf5.

#include "engine/hdf5/file/byte_source.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace h5prism::hdf5 {

/// The little-endian number of up to 8 bytes at `offset`. Bytes past the end count as 0.
[[nodiscard]] std::uint64_t numberAt(std::string_view bytes, std::size_t offset, std::size_t size = 8);

struct Superblock {
    std::uint64_t position = 0;
    /// How long the file says it is; empty if it ends before saying so.
    std::optional<std::uint64_t> fileSize;
    bool hasWriter = false;
    bool hasSwmrWriter = false;
    /// Where the driver that wrote the file may have left a note, counted from the start of the file.
    std::optional<std::uint64_t> driverNote;
    /// The note is then a message in an object header, and not a block of its own.
    bool hasExtension = false;
    /// How many bytes an address and a length take in this file.
    std::size_t addressBytes = 0;
    std::size_t lengthBytes = 0;
};

[[nodiscard]] std::optional<Superblock> findSuperblock(const ByteSource& file);

/// Says what a file without a superblock is, as the rest of a sentence that starts with its name.
[[nodiscard]] std::string explainOtherFormat(const ByteSource& file);

} // namespace h5prism::hdf5
