#pragma once

// One LZ4 block, decoded by one warp. A block is a list of sequences, each some literals and then a match.
// The warp skims the next 32 sequences to find where they start, and then each lane takes one of them.

#include "engine/decode/kernels/common.cuh"

namespace h5prism::decode {

template <class Block>
H5PRISM_DEVICE void copyInWarp(const Byte* from, Word bytes, Byte* to) {
    forEachByte<kLanes>(from, Block::thread() % kLanes, bytes, [to](Word i, Byte byte) { to[i] = byte; });
}

/// `bytes` to be written at `to`, which repeat the `period` bytes at `from`.
struct Repeat {
    Word from;
    Word to;
    Word bytes;
    Word period;
};

/// Carries out each lane's repeat. None of them may read what another writes.
template <class Block>
H5PRISM_DEVICE void copyRepeats(const Byte* source, Byte* target, const Repeat& own) {
    constexpr unsigned kShort = 12;
    const unsigned lane = Block::thread() % kLanes;
    // Short ones are copied side by side, a lane each, if there are enough of them for that to pay.
    const bool isShort = own.bytes != 0 && own.bytes <= kShort;
    const bool isAlone = countBits(Block::ballot(isShort)) >= 4 && isShort;
    if (isAlone) {
        Byte bytes[kShort] = {};
        Word at = 0;
        H5PRISM_UNROLL
        for (unsigned i = 0; i < kShort; ++i) {
            if (i < own.bytes) bytes[i] = source[own.from + at];
            at = at + 1 == own.period ? 0 : at + 1;
        }
        H5PRISM_UNROLL
        for (unsigned i = 0; i < kShort; ++i) {
            if (i < own.bytes) target[own.to + i] = bytes[i];
        }
    }
    for (Word rest = Block::ballot(own.bytes != 0 && !isAlone); rest != 0;) {
        const unsigned owner = highestBit(rest);
        rest ^= 1U << owner;
        const Byte* const from = source + Block::shuffle(own.from, owner);
        Byte* const to = target + Block::shuffle(own.to, owner);
        const Word bytes = Block::shuffle(own.bytes, owner);
        const Word period = Block::shuffle(own.period, owner);
        if (period >= bytes) {
            copyInWarp<Block>(from, bytes, to);
        } else if (period == 1) {
            const Byte byte = *from;
            for (Word i = lane; i < bytes; i += kLanes) to[i] = byte;
        } else {
            for (Word i = lane; i < bytes; i += kLanes) to[i] = from[i % period];
        }
    }
}

struct Lz4Sequence {
    /// The format demands that the last match starts this many bytes before the end, and that some literals
    /// follow.
    static constexpr Word kLastMatchMargin = 12;
    static constexpr Word kLastLiterals = 5;

    Word literalsAt = 0;
    Word literals = 0;
    /// 0 in the last sequence, and in one that is cut short.
    Word matchBytes = 0;
    /// Where the next sequence starts, or the block's size.
    Word next = 0;

    /// Of the one that starts at `at`. A length that runs off the block comes out too large for `toBytes`.
    static H5PRISM_DEVICE Lz4Sequence read(const Byte* from, Word at, Word fromBytes, Word toBytes) {
        constexpr Word kShortestMatch = 4;
        const auto extended = [&](Word length) {
            if (length != 15) return length;
            for (Word more = 255; more == 255 && length <= toBytes; length += more) {
                if (at == fromBytes) return toBytes + 1;
                more = from[at++];
            }
            return length;
        };
        const Word token = from[at++];
        const Word literals = extended(token / 16);
        const Word literalsAt = at;
        at += literals + 2;
        if (at + 1 + kLastLiterals > fromBytes) return {literalsAt, literals, 0, fromBytes};
        const Word matchBytes = extended(token % 16) + kShortestMatch;
        return {literalsAt, literals, matchBytes, at};
    }
};

/// False unless the block gives exactly `toBytes`, and ends as the format demands.
template <class Block>
H5PRISM_DEVICE bool expandLz4(const Byte* from, Word fromBytes, Byte* to, Word toBytes) {
    const unsigned lane = Block::thread() % kLanes;
    Word out = 0;
    for (Word in = 0; in < fromBytes;) {
        Word start = fromBytes;
        for (unsigned owner = 0; owner < kLanes && in < fromBytes; ++owner) {
            if (owner == lane) start = in;
            in = Lz4Sequence::read(from, in, fromBytes, toBytes).next;
        }
        const bool hasOwn = start < fromBytes;
        const Lz4Sequence own = hasOwn ? Lz4Sequence::read(from, start, fromBytes, toBytes) : Lz4Sequence{};
        const Word literalsEnd = own.literalsAt + own.literals;
        const Word distance = own.matchBytes != 0 ? from[literalsEnd] | Word{from[literalsEnd + 1]} << 8 : 0;
        // This can overflow only after a sequence that fails the checks.
        const Word end = out + sumUpToLane<Block>(own.literals + own.matchBytes);
        const Word matchAt = end - own.matchBytes;
        const bool isLast = hasOwn && own.matchBytes == 0;
        const bool isIntact = isLast ? literalsEnd == fromBytes && end == toBytes
                                     : distance != 0 && distance <= matchAt &&
                                           matchAt + Lz4Sequence::kLastMatchMargin <= toBytes &&
                                           end + Lz4Sequence::kLastLiterals <= toBytes;
        if (Block::ballot(hasOwn && !isIntact) != 0) return false;

        copyRepeats<Block>(from, to, {own.literalsAt, matchAt - own.literals, own.literals, own.literals});
        // A match waits while it reads from one that is not written yet. The first that is left never does.
        const Word sourceEnd = matchAt - distance + lesser(distance, own.matchBytes);
        Word waiting = own.matchBytes;
        for (Word left = Block::ballot(waiting != 0); left != 0; left = Block::ballot(waiting != 0)) {
            const Word written = Block::shuffle(matchAt, highestBit(left & (0U - left)));
            const Word bytes = sourceEnd <= written || distance <= own.literals ? waiting : 0;
            Block::warpBarrier();
            copyRepeats<Block>(to, to, {matchAt - distance, matchAt, bytes, distance});
            waiting -= bytes;
        }
        if (Block::ballot(isLast) != 0) return true;
        out = Block::shuffle(end, kLanes - 1);
    }
    return false;
}

/// The number of the caller's warp among those of its task.
template <class Block>
H5PRISM_DEVICE Word warpOfTask(BlockOfTask block) {
    return block.index * kLz4WarpsPerBlock + Block::thread() / kLanes;
}

} // namespace h5prism::decode
