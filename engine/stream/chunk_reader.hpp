#pragma once

#include "engine/stream/chunk_walk.hpp"
#include "engine/stream/open_chunks.hpp"
#include "engine/stream/resident.hpp"

namespace h5prism::stream {

/// Gets stored numbers out of the blocks that hold them: chunks, or contiguous data. Give each thread its
/// own.
class ChunkReader final : public Origin::Reader, private ChunkWalk {
public:
    /// The array and the job must outlive it.
    ChunkReader(const Array& array, const Job& job, Visits visits);

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override;
    /// Empty unless one decoded chunk holds all the numbers, and they need no change.
    [[nodiscard]] std::optional<ConstTensor> inPlace(const Selection& selection) override;

private:
    void takeChunk(const Part& part, const hdf5::ChunkIndex::Entry* entry) override;
    void takeContiguous(const Selection& selection, const Piece& piece) override;
    void takeFill(const std::byte* element, const Piece& piece, bool isBackground) override;
    void takeThroughLibrary(const Selection& selection, std::byte* target,
                            const Strides& targetStrides) override;

    /// Reads from the current source.
    [[nodiscard]] hdf5::StorageReader& bytes();
    [[nodiscard]] StridedRead::ReadBytes storedAt(std::uint64_t start);
    /// False if only H5Dread can tell what the chunk holds.
    [[nodiscard]] bool takeBand(const Part& part, const hdf5::ChunkIndex::Entry* entry);
    void pack(const std::byte* block, const Piece& piece) const;
    /// Whether the part is its whole chunk, and goes to the target byte for byte.
    [[nodiscard]] bool isWholeChunk(const Part& part) const;
    /// Valid until the next call. Null if only H5Dread can tell what it holds. A chunk that is not
    /// to be kept is decoded into `place`, if there is one.
    [[nodiscard]] const std::byte* load(const Coordinates& cell, std::uint64_t following = 0,
                                        std::byte* place = nullptr);

    const bool isNative_;
    std::optional<ChunkShelf> shelf_;
    bool keeps_ = false;
    std::optional<OpenChunks> open_; ///< Set for Visits::InBands.

    hdf5::StorageReader bytes_;
    HostBytes scratch_;
    HostBytes ownBlock_;
    std::shared_ptr<const std::byte> loaded_;
    ChunkShelf::Name loadedName_;
};

} // namespace h5prism::stream
