#pragma once

// The lz4 and bitshuffle filters: a header, then LZ4 blocks that each start with their length. One thread
// first walks those lengths and notes where each warp's blocks start.

#include "engine/decode/kernels/lz4.cuh"
#include "engine/decode/kernels/unshuffle.cuh"

namespace h5prism::decode {

/// What a chunk's header says. A step whose shuffling is of bits belongs to the bitshuffle filter.
struct Framing {
    static constexpr Word kHeaderBytes = 12;
    static constexpr Word kLengthBytes = 4;

    bool isValid = false;
    /// The decoded bytes that lie in blocks. Bitshuffle stores up to seven elements after them as they are.
    Word codedBytes = 0;
    Word blockBytes = 0;
    Word blocks = 0;
    Word blocksPerWarp = 1;

    H5PRISM_DEVICE explicit Framing(const Step& step) {
        if (step.fromBytes < kHeaderBytes || bigEndianAt(step.from) != 0 ||
            bigEndianAt(step.from + 4) != step.toBytes)
            return;
        codedBytes = step.toBytes;
        blockBytes = bigEndianAt(step.from + 8);
        if (step.shuffling.kind == Shuffling::Kind::Bits) {
            const Word size = step.shuffling.elementBytes;
            const Word elements = blockBytes >= size ? blockBytes / size : defaultBitshuffleElements(size);
            if (elements % 8 != 0 || step.toBytes % size != 0) return;
            codedBytes -= codedBytes % (8 * size);
            blockBytes = elements * size;
        }
        if (blockBytes == 0) return;
        blocks = quotientUp(codedBytes, blockBytes);
        if (blocks != 0) blocksPerWarp = quotientUp(blocks, lz4Warps(step.toBytes));
        // One thread walks all blocks, so a chunk of far too many is left to the CPU.
        isValid = blocks <= 1024 + step.toBytes / 256;
    }

    /// Where the block after the one at `at` starts; past the chunk's end if that one is cut short.
    static H5PRISM_DEVICE Word after(const Step& step, Word at) {
        if (at + kLengthBytes > step.fromBytes) return step.fromBytes + 1;
        return at + kLengthBytes + lesser(bigEndianAt(step.from + at), step.fromBytes);
    }

    /// Calls `expand(from, fromBytes, to, toBytes)` for each block of this warp, and copies what follows the
    /// last.
    template <class Block, class Expand>
    H5PRISM_DEVICE bool expandEach(const Step& step, Word warp, const Expand& expand) const {
        if (!isValid) return false;
        const Word first = warp * blocksPerWarp;
        if (warp >= lz4Warps(step.toBytes) || (warp != 0 && first >= blocks)) return true;
        const Word end = lesser(first + blocksPerWarp, blocks);
        Word at = warp == 0 ? kHeaderBytes : step.starts[warp];
        for (Word block = first; block < end; ++block) {
            const Word next = after(step, at);
            const Word done = block * blockBytes;
            if (next > step.fromBytes || !expand(step.from + at + kLengthBytes, next - at - kLengthBytes,
                                                 step.to + done, lesser(blockBytes, codedBytes - done)))
                return false;
            at = next;
        }
        if (end != blocks) return true;
        if (step.toBytes - codedBytes > step.fromBytes - at) return false;
        copyInWarp<Block>(step.from + at, step.toBytes - codedBytes, step.to + codedBytes);
        return true;
    }
};

struct FindBlocks {
    using Task = Step;
    using Shared = NothingShared;
    static constexpr unsigned kThreads = 1;

    template <class Block>
    static H5PRISM_DEVICE bool run(const Step& step, BlockOfTask /*block*/, Shared& /*shared*/) {
        const Framing framing(step);
        if (step.found != nullptr) {
            *step.found = step.shuffling;
            if (framing.isValid) step.found->blockBytes = framing.blockBytes;
        }
        if (!framing.isValid) return false;
        Word at = Framing::kHeaderBytes;
        for (Word warp = 1; warp * framing.blocksPerWarp < framing.blocks; ++warp) {
            for (Word block = 0; block < framing.blocksPerWarp; ++block) at = Framing::after(step, at);
            step.starts[warp] = at;
        }
        return true;
    }
};

/// Expands blocks of any size into global memory.
struct ExpandBlocks {
    using Task = Step;
    using Shared = NothingShared;
    static constexpr unsigned kThreads = kLz4WarpsPerBlock * kLanes;

    template <class Block>
    static H5PRISM_DEVICE bool run(const Step& step, BlockOfTask block, Shared& /*shared*/) {
        const auto expand = [&](const Byte* from, Word fromBytes, Byte* to, Word toBytes) {
            // Only the lz4 filter stores a block as it is when it does not shrink.
            if (fromBytes != toBytes || step.shuffling.kind == Shuffling::Kind::Bits)
                return expandLz4<Block>(from, fromBytes, to, toBytes);
            copyInWarp<Block>(from, toBytes, to);
            return true;
        };
        return Framing(step).expandEach<Block>(step, warpOfTask<Block>(block), expand);
    }
};

/// Expands bitshuffle's usual small blocks into shared memory, and unshuffles them on their way out.
struct ExpandBitshuffled {
    using Task = Step;
    static constexpr unsigned kThreads = kLz4WarpsPerBlock * kLanes;

    struct Shared {
        Byte blocks[kLz4WarpsPerBlock][kLz4BytesPerWarp];
    };

    template <class Block>
    static H5PRISM_DEVICE bool run(const Step& step, BlockOfTask block, Shared& shared) {
        Byte* const shuffled = shared.blocks[Block::thread() / kLanes];
        const Word size = step.shuffling.elementBytes;
        const auto expand = [&](const Byte* from, Word fromBytes, Byte* to, Word toBytes) {
            if (toBytes > kLz4BytesPerWarp || !expandLz4<Block>(from, fromBytes, shuffled, toBytes))
                return false;
            Block::warpBarrier();
            const BitPlanes planes{shuffled, toBytes / size};
            for (Word group = Block::thread() % kLanes; group < planes.count / 8; group += kLanes)
                weave(planes, size, group, to);
            Block::warpBarrier();
            return true;
        };
        return Framing(step).expandEach<Block>(step, warpOfTask<Block>(block), expand);
    }
};

} // namespace h5prism::decode
