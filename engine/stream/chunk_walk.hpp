#pragma once

#include "engine/stream/stored_array.hpp"
#include "engine/stream/strided_read.hpp"

namespace h5prism::stream {

/// Finds where the numbers of a selection are stored: in which blocks of which source, and where within them.
/// A block is a chunk, or some rows of contiguous data. What is then done with them is up to the derived
/// class: the CPU reads them, or they are listed for a GPU. Give each thread its own.
class ChunkWalk {
public:
    ChunkWalk(const ChunkWalk&) = delete;
    ChunkWalk& operator=(const ChunkWalk&) = delete;
    virtual ~ChunkWalk() = default;

protected:
    /// What one block holds of a selection.
    struct Part {
        Coordinates cell;
        Selection selection;
        Piece piece;
        /// How many of the next cells in the grid have a part too.
        std::uint64_t following = 0;
    };

    /// The array is of a dataset. It and the job must outlive the walk.
    ChunkWalk(const Array& array, const Job& job);

    /// Hands all of a selection, which is not empty, to the four functions below. Where two calls meet in the
    /// target, the later one counts. The target is never touched here, so it may be on any device.
    void walk(const Selection& selection, std::byte* target, const Strides& targetStrides);

    /// `entry` is null if there is no index of chunks.
    virtual void takeChunk(const Part& part, const hdf5::ChunkIndex::Entry* entry) = 0;
    /// The piece's offset and strides count within all of the storage's bytes.
    virtual void takeContiguous(const Selection& selection, const Piece& piece) = 0;
    /// The piece repeats the one `element`. A background is partly written over by later calls.
    virtual void takeFill(const std::byte* element, const Piece& piece, bool isBackground) = 0;
    /// For what only H5Dread can read.
    virtual void takeThroughLibrary(const Selection& selection, std::byte* target,
                                    const Strides& targetStrides) = 0;

    [[nodiscard]] const StoredArray& dataset() const { return stored_; }
    [[nodiscard]] const TypeNode& type() const { return *stored_.located.leaf.type; }
    [[nodiscard]] const Job& job() const { return job_; }

    // These are of the current source: the dataset itself, or one source of a virtual dataset.

    [[nodiscard]] const hdf5::Storage& storage() const { return *storage_; }
    [[nodiscard]] std::uint64_t source() const { return source_; }
    [[nodiscard]] const Extents& block() const { return block_; }
    [[nodiscard]] const Extents& grid() const { return grid_; }
    [[nodiscard]] std::uint64_t blockBytes() const { return blockBytes_; }
    void forEachPart(const Selection& selection, std::byte* target, const Strides& targetStrides,
                     const std::function<void(const Part&)>& visit) const;

    /// `selection` lies within one block of the grid whose blocks have the extents `block`.
    [[nodiscard]] Piece pieceOf(const Selection& selection, const Extents& block) const;
    [[nodiscard]] static Extents countsOf(const Selection& selection);

private:
    void turnTo(const hdf5::Storage& storage, std::uint64_t source);
    void walkPadded(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void walkVirtual(const Selection& selection, std::byte* target, const Strides& targetStrides);
    void walkBlocks(const Selection& selection, std::byte* target, const Strides& targetStrides);
    [[nodiscard]] Piece pieceOfFill(const hdf5::Storage& storage, const Selection& selection,
                                    std::byte* target, const Strides& targetStrides) const;

    const StoredArray& stored_;
    const Job& job_;
    const hdf5::Storage* storage_ = nullptr;
    std::uint64_t source_ = 0;
    Extents block_;
    Extents grid_;
    std::uint64_t blockBytes_ = 0;
};

} // namespace h5prism::stream
