#pragma once

// A Blosc 1 buffer with LZ4 inside: a header, the start of each block, and the blocks. A block is one stream,
// or is split into one for each byte of an element. Each stream starts with its length.

#include "engine/decode/kernels/lz4.cuh"

namespace h5prism::decode {

struct BloscHeader {
    static constexpr Word kBytes = 16;

    bool isValid = false;
    bool isCopied = false;
    Word storedBytes = 0;
    Word blockBytes = 0;
    Word splits = 1;
    Shuffling shuffling;

    H5PRISM_DEVICE explicit BloscHeader(const Step& step) {
        constexpr Word kShuffled = 0x01;
        constexpr Word kCopied = 0x02;
        constexpr Word kBitsShuffled = 0x04;
        constexpr Word kReserved = 0x08;
        constexpr Word kUnsplit = 0x10;
        shuffling.blockBytes = step.toBytes;
        if (step.fromBytes < kBytes) return;
        const Word flags = step.from[2];
        const Word size = step.from[3];
        blockBytes = littleEndianAt(step.from + 8);
        storedBytes = littleEndianAt(step.from + 12);
        if (step.from[0] != 2 || (flags & kReserved) != 0 || size == 0 ||
            littleEndianAt(step.from + 4) != step.toBytes || blockBytes == 0 || blockBytes > step.toBytes ||
            storedBytes < kBytes || storedBytes > step.fromBytes)
            return;
        isCopied = (flags & kCopied) != 0;
        if (isCopied) {
            isValid = storedBytes == kBytes + step.toBytes;
            return;
        }
        if ((flags & kUnsplit) == 0 && size <= 16 && blockBytes / size >= 128) splits = size;
        const bool isLz4 = flags >> 5 == 1 && step.from[1] == 1;
        isValid = isLz4 && blockBytes % splits == 0 &&
                  quotientUp(step.toBytes, blockBytes) <= (storedBytes - kBytes) / 4;
        if ((flags & kShuffled) != 0 && size > 1) shuffling = {Shuffling::Kind::Bytes, size, blockBytes};
        else if ((flags & kBitsShuffled) != 0) shuffling = {Shuffling::Kind::BloscBits, size, blockBytes};
    }
};

/// Expands the streams, one a warp, and leaves the shuffle to the next step.
struct ExpandBlosc {
    using Task = Step;
    using Shared = NothingShared;
    static constexpr unsigned kThreads = kLz4WarpsPerBlock * kLanes;

    template <class Block>
    static H5PRISM_DEVICE bool run(const Step& step, BlockOfTask block, Shared& /*shared*/) {
        const BloscHeader header(step);
        if (block.index == 0 && Block::thread() == 0) *step.found = header.shuffling;
        if (!header.isValid) return false;
        const Word warp = warpOfTask<Block>(block);
        if (header.isCopied) {
            const Word start = lesser(warp * kLz4BytesPerWarp, step.toBytes);
            copyInWarp<Block>(step.from + BloscHeader::kBytes + start,
                              lesser(kLz4BytesPerWarp, step.toBytes - start), step.to + start);
            return true;
        }
        // A shorter block at the end is never split.
        const Word streams = step.toBytes / header.blockBytes * header.splits +
                             (step.toBytes % header.blockBytes != 0 ? 1 : 0);
        for (Word stream = warp; stream < streams; stream += block.count * kLz4WarpsPerBlock) {
            if (!expandStream<Block>(step, header, stream / header.splits, stream % header.splits))
                return false;
        }
        return true;
    }

private:
    template <class Block>
    static H5PRISM_DEVICE bool expandStream(const Step& step, const BloscHeader& header, Word block,
                                            Word split) {
        Word at = littleEndianAt(step.from + BloscHeader::kBytes + 4 * block);
        Word fromBytes = 0;
        for (Word stream = 0; stream <= split; ++stream) {
            at += fromBytes;
            if (at > header.storedBytes - 4) return false;
            fromBytes = littleEndianAt(step.from + at);
            at += 4;
            if (fromBytes > header.storedBytes - at) return false;
        }
        const Word start = block * header.blockBytes;
        const Word toBytes = step.toBytes - start < header.blockBytes ? step.toBytes - start
                                                                      : header.blockBytes / header.splits;
        Byte* const to = step.to + start + split * toBytes;
        if (fromBytes != toBytes) return expandLz4<Block>(step.from + at, fromBytes, to, toBytes);
        copyInWarp<Block>(step.from + at, toBytes, to);
        return true;
    }
};

} // namespace h5prism::decode
