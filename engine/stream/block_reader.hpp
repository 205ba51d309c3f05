#pragma once

#include "engine/stream/resident.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/strided_read.hpp"

namespace h5prism::stream {

/// Gets stored numbers out of the blocks that hold them: chunks, or contiguous data. One a thread.
class BlockReader {
public:
    /// The array and the job must outlive it.
    BlockReader(const Array& array, const Job& job);

    /// `selection` is of the stored array and not empty; `targetStrides` has bytes for each of its axes.
    void read(const Selection& selection, std::byte* target, const Strides& targetStrides);
    /// The numbers where they lie in a decoded chunk, if one holds them all and they need no change.
    [[nodiscard]] std::optional<ConstTensor> inPlace(const Selection& selection);

private:
    /// The part of a selection that lies in one block.
    struct Part {
        Coordinates cell;
        Selection selection;
        Piece piece;
    };

    /// `selection` lies within one block of the grid whose blocks have the extents `block`.
    [[nodiscard]] Piece pieceOf(const Selection& selection, const Extents& block) const;
    void forEachPart(const Selection& selection, const Extents& block, std::byte* target,
                     const Strides& targetStrides, const std::function<void(const Part&)>& visit) const;
    void readContiguous(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void readPartOfChunk(const Part& part);
    void readThroughLibrary(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void pack(const std::byte* block, const Piece& piece) const;
    void packFill(Piece piece) const;
    /// Valid until the next call. Null if only H5Dread can tell what it holds.
    [[nodiscard]] const std::byte* load(const Coordinates& cell);

    const StoredArray& stored_;
    const hdf5::Storage& storage_;
    const TypeNode& type_;
    const Job& job_;
    Extents block_; // A chunk, or a stretch of contiguous data to be cached.
    std::uint64_t blockBytes_ = 0;
    std::optional<ChunkShelf> shelf_;
    bool keeps_ = false;

    hdf5::Storage::Scratch decoding_;
    HostBytes scratch_;
    HostBytes ownBlock_;
    std::shared_ptr<const std::byte> loaded_;
    Coordinates loadedCell_;
};

} // namespace h5prism::stream
