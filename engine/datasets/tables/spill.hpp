#pragma once

#include "engine/core/file_descriptor.hpp"
#include "engine/core/host_memory.hpp"

namespace h5prism::datasets {

/// Bytes that are appended, and then read in any order. What does not fit its memory goes to a temporary file
/// that has no name.
class Spill {
public:
    explicit Spill(std::uint64_t memoryBytes) : memory_(std::max<std::uint64_t>(memoryBytes, 1)) {}

    /// Throws WriteFailed.
    void append(std::span<const std::byte> bytes);
    /// Any thread may call it, once nothing more is appended.
    void read(std::uint64_t offset, std::span<std::byte> into) const;

    [[nodiscard]] std::uint64_t size() const { return written_ + held_; }
    /// The memory that has been touched.
    [[nodiscard]] std::uint64_t heldBytes() const { return written_ == 0 ? held_ : memory_.size(); }

private:
    void flush();

    FileDescriptor file_;
    std::uint64_t written_ = 0;
    HostBytes memory_; ///< Holds the last bytes.
    std::uint64_t held_ = 0;
};

/// Indices of a table's rows, in any number.
class RowList {
public:
    RowList(std::uint64_t tableRows, std::uint64_t memoryBytes);

    void append(std::span<const std::uint64_t> rows);
    [[nodiscard]] std::vector<std::uint64_t> read(std::uint64_t first, std::uint64_t count) const;

    [[nodiscard]] std::uint64_t size() const { return bytes_.size() / width_; }
    [[nodiscard]] std::uint64_t heldBytes() const { return bytes_.heldBytes(); }

private:
    std::uint64_t width_; ///< The bytes of an index.
    Spill bytes_;
};

} // namespace h5prism::datasets
