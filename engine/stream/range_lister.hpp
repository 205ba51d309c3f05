#pragma once

#include "engine/decode/chunk.hpp"
#include "engine/stream/chunk_walk.hpp"

#include <map>

namespace h5prism::stream {

/// Bytes that a GPU needs for a tile, with all that it must know to decode and place them.
struct StoredRange {
    /// Null for a fill value.
    const hdf5::Storage* storage = nullptr;
    /// The number of the source within a virtual dataset.
    std::uint64_t source = 0;
    /// A whole chunk if the storage has filters, and else only the bytes from the first number that is wanted
    /// to the last.
    hdf5::ChunkIndex::Entry entry{};
    /// The bytes of a fill value.
    const std::byte* fill = nullptr;
    /// It is complete but for `chunk.stored`, which is set once the bytes are on the device.
    decode::Chunk chunk{};
};

/// Lists the stored bytes of one tile after another, on one thread. It reads none of them.
class RangeLister final : private ChunkWalk {
public:
    /// The array's origin must be a dataset. The array and the job must outlive the lister, and the lister
    /// must outlive the decoding of its chunks.
    RangeLister(const Array& array, const Job& job);

    /// The ranges that a box needs, in the order of their files and offsets. `target` has the box's extents,
    /// and each stored number goes to the lowest bytes of its element there. Empty if only the CPU can read
    /// the box, or if the CPU would read far fewer bytes.
    [[nodiscard]] std::optional<std::vector<StoredRange>> list(const Box& box, const Tensor& target);

private:
    void takeChunk(const Part& part, const hdf5::ChunkIndex::Entry* entry) override;
    void takeContiguous(const Selection& selection, const Piece& piece) override;
    void takeFill(const std::byte* element, const Piece& piece, bool isBackground) override;
    void takeThroughLibrary(const Selection& selection, std::byte* target,
                            const Strides& targetStrides) override;

    /// Takes a piece of a block that lies unfiltered at `offset` in the file.
    void takeUnfiltered(std::uint64_t offset, const Piece& piece);
    [[nodiscard]] decode::Placement place(const Piece& piece);

    const Array& array_;
    std::map<const hdf5::Storage*, std::optional<std::vector<decode::Filter>>> filters_;
    std::vector<StoredRange> ranges_;
    std::uint64_t placedValues_ = 0;
    bool needsCpu_ = false;
};

} // namespace h5prism::stream
