#pragma once

// Undoes the shuffles of HDF5, bitshuffle and Blosc. A thread rebuilds a group of eight elements: it gets
// eight bytes from each plane, where plane p holds byte p of every element, and weaves them together.

#include "engine/decode/kernels/common.cuh"

namespace h5prism::decode {

/// A block of `count` elements whose bytes are shuffled.
struct BytePlanes {
    const Byte* block;
    Word count;

    [[nodiscard]] H5PRISM_DEVICE std::uint64_t operator()(Word plane, Word group) const {
        const Byte* const at = block + plane * count + 8 * group;
        if (isAligned(at, 8)) return *reinterpret_cast<const std::uint64_t*>(at);
        return littleEndianAt(at) | std::uint64_t{littleEndianAt(at + 4)} << 32;
    }
};

/// The same for shuffled bits: each plane is eight rows, one for each bit.
struct BitPlanes {
    const Byte* block;
    Word count;

    [[nodiscard]] H5PRISM_DEVICE std::uint64_t operator()(Word plane, Word group) const {
        const Byte* const at = block + plane * count + group;
        std::uint64_t matrix = 0;
        H5PRISM_UNROLL
        for (unsigned row = 0; row < 8; ++row) matrix |= std::uint64_t{at[row * (count / 8)]} << 8 * row;
        // The 8 x 8 bits are transposed by swapping ever larger squares across the diagonal.
        const auto swap = [&](unsigned distance, std::uint64_t mask) {
            const std::uint64_t differing = (matrix ^ matrix >> distance) & mask;
            matrix ^= differing | differing << distance;
        };
        swap(7, 0x00aa00aa00aa00aaU);
        swap(14, 0x0000cccc0000ccccU);
        swap(28, 0x00000000f0f0f0f0U);
        return matrix;
    }
};

/// The group's place in `block` must be aligned to 16 bytes.
template <unsigned ElementBytes, class Planes>
H5PRISM_DEVICE void weaveInQuads(const Planes& planes, Word group, Byte* block) {
    std::uint64_t bytes[ElementBytes];
    H5PRISM_UNROLL
    for (unsigned plane = 0; plane < ElementBytes; ++plane) bytes[plane] = planes(plane, group);
    H5PRISM_UNROLL
    for (unsigned quad = 0; quad < ElementBytes / 2; ++quad) {
        Quad woven{};
        H5PRISM_UNROLL
        for (unsigned byte = 0; byte < sizeof(Quad); ++byte) {
            const unsigned at = quad * sizeof(Quad) + byte;
            woven.words[byte / 4] |=
                (static_cast<Word>(bytes[at % ElementBytes] >> 8 * (at / ElementBytes)) & 255)
                << 8 * (byte % 4);
        }
        reinterpret_cast<Quad*>(block + group * 8 * ElementBytes)[quad] = woven;
    }
}

/// Writes the eight elements of `group` to their place in `block`.
template <class Planes>
H5PRISM_DEVICE void weave(const Planes& planes, Word elementBytes, Word group, Byte* block) {
    if (isAligned(block, sizeof(Quad))) {
        if (elementBytes == 2) return weaveInQuads<2>(planes, group, block);
        if (elementBytes == 4) return weaveInQuads<4>(planes, group, block);
        if (elementBytes == 8) return weaveInQuads<8>(planes, group, block);
        if (elementBytes == 1) {
            reinterpret_cast<std::uint64_t*>(block)[group] = planes(0, group);
            return;
        }
    }
    for (Word plane = 0; plane < elementBytes; ++plane) {
        const std::uint64_t bytes = planes(plane, group);
        H5PRISM_UNROLL
        for (unsigned element = 0; element < 8; ++element)
            block[(8 * group + element) * elementBytes + plane] = static_cast<Byte>(bytes >> 8 * element);
    }
}

struct Unshuffle {
    using Task = Step;
    using Shared = NothingShared;
    static constexpr unsigned kThreads = 256;

    template <class Block>
    static H5PRISM_DEVICE bool run(const Step& step, BlockOfTask block, Shared& /*shared*/) {
        const Shuffling how = step.found != nullptr ? *step.found : step.shuffling;
        const Word blockBytes = lesser(how.blockBytes, step.toBytes);
        const Word groupsPerBlock = quotientUp(blockBytes, 8 * how.elementBytes);
        const Word groups = groupsPerBlock * quotientUp(step.toBytes, blockBytes);
        for (Word index = block.index * kThreads + Block::thread(); index < groups;
             index += block.count * kThreads) {
            const Word start = index / groupsPerBlock * blockBytes;
            undoGroup(how, step.from + start, step.to + start, lesser(blockBytes, step.toBytes - start),
                      index % groupsPerBlock);
        }
        return true;
    }

private:
    static H5PRISM_DEVICE void undoGroup(const Shuffling& how, const Byte* from, Byte* to, Word blockBytes,
                                         Word group) {
        const Word size = how.elementBytes;
        Word shuffled = blockBytes / size;
        if (how.kind == Shuffling::Kind::Bits) shuffled -= shuffled % 8;
        if (how.kind == Shuffling::Kind::BloscBits && shuffled % 8 != 0) shuffled = 0;
        if (group < shuffled / 8) {
            if (how.kind == Shuffling::Kind::Bytes) weave(BytePlanes{from, shuffled}, size, group, to);
            else weave(BitPlanes{from, shuffled}, size, group, to);
            return;
        }
        for (Word at = 8 * group * size; at < lesser(blockBytes, 8 * (group + 1) * size); ++at)
            to[at] = from[at < shuffled * size ? at % size * shuffled + at / size : at];
    }
};

} // namespace h5prism::decode
