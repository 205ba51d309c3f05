#pragma once

#include "engine/decode/kernels/common.cuh"

namespace h5prism::decode {

/// Copies numbers from decoded chunks to their places in an array, and brings them into the host's byte
/// order.
struct Gather {
    using Task = Copy;
    using Shared = NothingShared;
    static constexpr unsigned kThreads = 256;

    template <class Block>
    static H5PRISM_DEVICE bool run(const Copy& copy, BlockOfTask block, Shared& /*shared*/) {
        const Word first = block.index * kThreads + Block::thread();
        const Word stride = block.count * kThreads;
        if (copy.wordBytes == 16) copyWords<Quad>(copy, first, stride);
        else if (copy.wordBytes == 8) copyWords<std::uint64_t>(copy, first, stride);
        else if (copy.wordBytes == 4) copyWords<std::uint32_t>(copy, first, stride);
        else if (copy.wordBytes == 2) copyWords<std::uint16_t>(copy, first, stride);
        else copyWords<Byte>(copy, first, stride);
        return true;
    }

private:
    static H5PRISM_DEVICE std::uint64_t swapped(std::uint64_t word, unsigned numberBytes) {
        word = (word >> 8 & 0x00ff00ff00ff00ffU) | (word & 0x00ff00ff00ff00ffU) << 8;
        if (numberBytes > 2) word = (word >> 16 & 0x0000ffff0000ffffU) | (word & 0x0000ffff0000ffffU) << 16;
        return numberBytes > 4 ? word >> 32 | word << 32 : word;
    }

    static H5PRISM_DEVICE Quad swapped(Quad quad, unsigned numberBytes) {
        H5PRISM_UNROLL
        for (unsigned half = 0; half < 4; half += 2) {
            const std::uint64_t word =
                swapped(std::uint64_t{quad.words[half + 1]} << 32 | quad.words[half], numberBytes);
            quad.words[half] = static_cast<Word>(word);
            quad.words[half + 1] = static_cast<Word>(word >> 32);
        }
        return quad;
    }

    template <class Unit>
    static H5PRISM_DEVICE void copyWords(const Copy& copy, Word first, Word stride) {
        for (Word index = first; index < copy.words; index += stride) {
            std::int32_t from = 0;
            std::int64_t to = 0;
            Word rest = index;
            H5PRISM_UNROLL
            for (int loop = 0; loop < Copy::kMaxLoops; ++loop) {
                if (loop >= copy.loops) break;
                const Word outer = loop + 1 == copy.loops ? 0 : rest / copy.extents[loop];
                const auto at = static_cast<std::int32_t>(rest - outer * copy.extents[loop]);
                from += at * copy.fromStrides[loop];
                to += at * copy.toStrides[loop];
                rest = outer;
            }
            Unit word = *reinterpret_cast<const Unit*>(copy.from + from);
            if (copy.swapBytes > 1) word = static_cast<Unit>(swapped(word, copy.swapBytes));
            *reinterpret_cast<Unit*>(copy.to + to) = word;
        }
    }
};

} // namespace h5prism::decode
