#pragma once

#include "engine/core/file_version.hpp"

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

namespace h5prism::hdf5 {

/// Bytes to be read: where they lie in the file, and where they go.
struct ByteRange {
    std::uint64_t offset = 0;
    std::span<std::byte> to;
};

/// When a read gives up. By default it never does.
struct Deadline {
    std::stop_token stop{};
    std::optional<std::chrono::steady_clock::time_point> time{};

    /// Throws Cancelled after a stop, and ReadFailed once the time has passed.
    void check(const std::string& file) const;
};

/// The bytes of one HDF5 file, wherever they lie. All that reads a file goes through one of these: libhdf5's
/// driver, the parallel readers, and the second look at a file that changed. Usable from any thread.
class ByteSource {
public:
    /// How the writer spread the bytes over files.
    enum class Layout : std::uint8_t { OneFile, Family, FilePerKind };

    ByteSource() = default;
    ByteSource(const ByteSource&) = delete;
    ByteSource& operator=(const ByteSource&) = delete;
    virtual ~ByteSource() = default;

    /// Fills the ranges. One that passes the end of the file is shortened to what was read. Ranges that
    /// follow one another closely in the file are fetched together, so give them in rising order. Throws
    /// ReadFailed, and for a missing or short member MissingSource or Damaged.
    virtual void read(std::span<ByteRange> ranges, const Deadline& deadline) const = 0;
    /// Reads only what takes no waiting for a disk, and returns how much that was. Empty if it cannot tell.
    [[nodiscard]] virtual std::optional<std::size_t> readIfInMemory(const ByteRange& /*range*/) const {
        return std::nullopt;
    }
    /// The version of the bytes that a read would get now.
    [[nodiscard]] virtual FileVersion version() const = 0;
    /// The first offset past all bytes.
    [[nodiscard]] virtual std::uint64_t end() const { return version().size; }
    [[nodiscard]] virtual Layout layout() const { return Layout::OneFile; }

    /// Reads one range, and returns how many bytes there were.
    [[nodiscard]] std::size_t readAt(std::uint64_t offset, std::span<std::byte> to) const;
    [[nodiscard]] std::string textAt(std::uint64_t offset, std::size_t size) const;
};

/// One regular file, which stays open as long as the result lives. Throws FileIo.
[[nodiscard]] std::shared_ptr<const ByteSource> openLocalFile(const std::string& path);

} // namespace h5prism::hdf5
