#pragma once

#include "engine/core/tensor.hpp"
#include "engine/hdf5/storage/storage_reader.hpp"

namespace h5prism::stream {

/// What could be copied in the time that a system call takes.
inline constexpr std::uint64_t kSystemCallBytes = 4096;

/// Numbers within a block of stored elements, and where they go. Strides count bytes.
struct Piece {
    std::int64_t offset = 0; ///< Of the first number, in the block.
    Extents extents;
    Strides strides;
    std::byte* target = nullptr;
    Strides targetStrides;
};

/// The strides in bytes of a tensor that holds a selection, with a 0 for each axis that the selection drops.
[[nodiscard]] Strides stridesFor(const Selection& selection, const TensorDescriptor& target);

/// Reads a piece of a block of which any range can be had alone, with the fewest bytes and calls.
class StridedRead {
public:
    StridedRead(const TypeNode& type, const Piece& piece);

    /// Whether it reads nearly all of a long stretch for a few values.
    [[nodiscard]] bool isWasteful() const;
    /// Fills `to` with the block's bytes from `offset` on.
    using ReadBytes = std::function<void(std::uint64_t offset, std::span<std::byte> to)>;
    void run(const ReadBytes& readBytes, HostBytes& scratch) const;

private:
    /// The bytes from the lowest number to the end of the highest, over the axes from `axis` on.
    [[nodiscard]] std::uint64_t spanFrom(std::size_t axis, const Extents& extents) const;

    const TypeNode& type_;
    const Piece& piece_;
    std::size_t firstAxis_ = 0; // Each read covers the axes from this one on.
    std::uint64_t cost_ = 0;
};

} // namespace h5prism::stream
