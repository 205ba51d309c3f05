#pragma once

#include "engine/decode/kernels/common.cuh"

namespace h5prism::decode {

/// Checks the Fletcher32 sum in a chunk's last four bytes, with one thread block.
struct Fletcher32 {
    using Task = Step;
    static constexpr unsigned kThreads = 512;

    struct Shared {
        Word warpTotals[kThreads / kLanes];
    };

    /// Modulo 65535 as libhdf5 takes it: 0 stays 0, and other multiples become 65535.
    static H5PRISM_DEVICE Word fold(std::uint64_t sum) {
        return sum == 0 ? 0 : static_cast<Word>((sum - 1) % 65535 + 1);
    }

    template <class Block>
    static H5PRISM_DEVICE bool run(const Step& step, BlockOfTask /*block*/, Shared& shared) {
        const unsigned thread = Block::thread();
        const Word words = quotientUp(step.toBytes, 2);
        // The words are big-endian, and a thread meets only high bytes or only low ones.
        const unsigned shift = thread % 2 == 0 ? 8 : 0;
        std::uint64_t plain = 0;
        std::uint64_t weighted = 0;
        forEachByte<kThreads>(step.from, thread, step.toBytes, [&](Word i, Byte byte) {
            plain += byte;
            weighted += std::uint64_t{byte} * (words - i / 2);
        });
        Word low = fold(plain << shift);
        Word high = fold(weighted << shift);
        low += sumOfEarlierThreads<Block>(low, shared.warpTotals);
        high += sumOfEarlierThreads<Block>(high, shared.warpTotals);
        if (thread != kThreads - 1) return true;
        const Word actual = fold(high) << 16 | fold(low);
        const Word stored = littleEndianAt(step.from + step.toBytes);
        // HDF5 before 1.6.3 swapped the bytes of each half.
        return stored == actual || stored == ((actual & 0x00ff00ffU) << 8 | (actual >> 8 & 0x00ff00ffU));
    }
};

} // namespace h5prism::decode
