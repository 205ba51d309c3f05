#pragma once

// Turns literals and matches into bytes, with a thread for each byte.
//
// The window has a mark for each byte of output. A literal's mark holds its value, and the first byte of a
// match is marked with its distance. So is every 32nd byte within a match, and the others are 0, so a warp
// finds each byte's match with one ballot. Bytes whose source is already written are then loaded. The others
// point at their source and follow those pointers by doubling, so a chain of any length takes a few steps.

#include "engine/decode/kernels/common.cuh"

namespace h5prism::decode {

/// One thread's part of an Adler-32 sum, over whichever bytes it writes.
struct AdlerSums {
    static constexpr Word kModulus = 65521;

    Word plain = 0;
    std::uint64_t weighted = 0;

    /// `bytesLeft` counts from this byte to the end of the chunk.
    H5PRISM_DEVICE void add(Word byte, Word bytesLeft) {
        plain += byte;
        weighted += std::uint64_t{byte} * bytesLeft;
    }
};

template <unsigned Threads, unsigned Size>
struct MatchWindow {
    using Mark = std::uint16_t;
    /// Added to a literal's value. It is larger than any distance.
    static constexpr Word kLiteral = 0xff00;
    static constexpr unsigned kBytesPerThread = 8;
    static constexpr unsigned kSliceBytes = Threads * kBytesPerThread;
    static_assert(Size % kSliceBytes == 0);

    Mark marks[Size];

    template <class Block>
    H5PRISM_DEVICE void clear() {
        for (unsigned i = Block::thread(); i < Size; i += Threads) marks[i] = 0;
    }

    /// Writes the first `count` bytes to `to`, and clears their marks. No distance may reach before the start
    /// of the chunk. `bytesLeft` counts from `to` to its end.
    template <class Block>
    H5PRISM_DEVICE void flush(Word count, Byte* to, Word bytesLeft, AdlerSums& sums) {
        for (Word done = 0; done < count; done += kSliceBytes)
            flushSlice<Block>(marks + done, count - done, to + done, bytesLeft - done, sums);
    }

private:
    /// While a slice is resolved, a mark below this is a byte, and any other is this plus its source's index.
    static constexpr Word kPointer = 256;

    template <class Block>
    static H5PRISM_DEVICE Word byteOrPointer(const Mark* slice, Word index, Word count, const Byte* to) {
        const unsigned lane = Block::thread() % kLanes;
        const Word own = slice[index];
        const unsigned head = highestBit((Block::ballot(own != 0) | 1) & (~0U >> (kLanes - 1 - lane)));
        const Word mark = Block::shuffle(own, head);
        // All bytes of a repeat of one byte can point before it, which shortens the chains.
        const auto source = static_cast<int>(index - (mark == 1 ? lane - head + 1 : mark));
        const bool isMatch = mark < kLiteral && index < count;
        Word resolved = isMatch ? kPointer + source : mark % 256;
        if (isMatch && source < 0) resolved = to[source];
        return resolved;
    }

    template <class Block>
    static H5PRISM_DEVICE void flushSlice(Mark* slice, Word count, Byte* to, Word bytesLeft,
                                          AdlerSums& sums) {
        const unsigned thread = Block::thread();
        Word held[kBytesPerThread];
        H5PRISM_UNROLL
        for (unsigned k = 0; k < kBytesPerThread; ++k)
            held[k] = byteOrPointer<Block>(slice, k * Threads + thread, count, to);

        // Each pointer leads to a lower index, and each round halves the longest chain.
        for (;;) {
            Word all = 0;
            H5PRISM_UNROLL
            for (unsigned k = 0; k < kBytesPerThread; ++k) {
                slice[k * Threads + thread] = static_cast<Mark>(held[k]);
                all |= held[k];
            }
            if (!Block::any(all >= kPointer)) break;
            H5PRISM_UNROLL
            for (unsigned k = 0; k < kBytesPerThread; ++k) {
                if (held[k] >= kPointer) held[k] = slice[held[k] - kPointer];
            }
            Block::barrier();
        }

        H5PRISM_UNROLL
        for (unsigned k = 0; k < kBytesPerThread; ++k) {
            const Word index = k * Threads + thread;
            slice[index] = 0;
            if (index >= count) continue;
            to[index] = static_cast<Byte>(held[k]);
            sums.add(held[k], bytesLeft - index);
        }
        Block::barrier();
    }
};

} // namespace h5prism::decode
