#pragma once

#include "engine/stream/resident.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/strided_read.hpp"

namespace h5prism::stream {

/// Gets stored numbers out of the blocks that hold them: chunks, or contiguous data. One a thread.
class ChunkReader final : public Origin::Reader {
public:
    /// The array and the job must outlive it.
    ChunkReader(const Array& array, const Job& job, bool mayKeep);

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override;
    /// Only if one decoded chunk holds them all, and they need no change.
    [[nodiscard]] std::optional<ConstTensor> inPlace(const Selection& selection) override;

private:
    /// The part of a selection that lies in one block.
    struct Part {
        Coordinates cell;
        Selection selection;
        Piece piece;
        /// How many of the next cells in the grid have a part too.
        std::uint64_t following = 0;
    };

    void turnTo(const hdf5::Storage& storage, std::uint64_t source);
    /// `selection` lies within one block of the grid whose blocks have the extents `block`.
    [[nodiscard]] Piece pieceOf(const Selection& selection, const Extents& block) const;
    void forEachPart(const Selection& selection, std::byte* target, const Strides& targetStrides,
                     const std::function<void(const Part&)>& visit) const;
    /// Of the storage whose turn it is.
    void readPadded(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void readBlocks(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void readContiguous(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void readPartOfChunk(const Part& part);
    void readVirtual(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void readThroughLibrary(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void pack(const std::byte* block, const Piece& piece) const;
    void packFill(const hdf5::Storage& storage, const Selection& selection, std::byte* target,
                  const Strides& targetStrides) const;
    /// Whether the part is its whole chunk, and goes to the target byte for byte.
    [[nodiscard]] bool isWholeChunk(const Part& part) const;
    /// Valid until the next call. Null if only H5Dread can tell what it holds. A chunk that is not
    /// to be kept is decoded into `place`, if there is one.
    [[nodiscard]] const std::byte* load(const Coordinates& cell, std::uint64_t following = 0,
                                        std::byte* place = nullptr);

    const StoredArray& stored_;
    const TypeNode& type_;
    const bool isNative_;
    const Job& job_;
    std::optional<ChunkShelf> shelf_;
    bool keeps_ = false;

    hdf5::StorageReader bytes_;
    std::uint64_t source_ = 0; // Of a virtual dataset.
    Extents block_;            // A chunk, or a stretch of contiguous data to be cached.
    Extents grid_;
    std::uint64_t blockBytes_ = 0;

    HostBytes scratch_;
    HostBytes ownBlock_;
    std::shared_ptr<const std::byte> loaded_;
    ChunkShelf::Name loadedName_;
};

} // namespace h5prism::stream
