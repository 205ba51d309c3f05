#pragma once

// What the host tells the kernels, as plain data.

#include "engine/decode/value_rules.hpp"
#include "engine/device/stream.hpp"

#include <cstdint>

namespace h5prism::decode {

enum class Kernel : std::uint8_t {
    Fletcher32,
    Inflate,
    FindBlocks,
    ExpandBlocks,
    ExpandBitshuffled,
    ExpandBlosc,
    Unshuffle,
    Gather,
    Unpack,
};

/// How the bytes or bits of elements were regrouped, in each block of a chunk by itself.
struct Shuffling {
    enum class Kind : std::uint8_t {
        Bytes,
        Bits,      ///< The last elements of a block, up to seven, are left as they are.
        BloscBits, ///< A block is left as it is unless it holds a multiple of eight elements.
    };

    Kind kind = Kind::Bytes;
    std::uint32_t elementBytes = 1;
    std::uint32_t blockBytes = 0;
};

H5PRISM_HOST_DEVICE constexpr std::uint32_t defaultBitshuffleElements(std::uint32_t elementBytes) {
    return elementBytes >= 64 ? 128 : 8192 / elementBytes / 8 * 8;
}

/// A warp is started for this many decoded bytes of LZ4. It is also the most that a warp keeps in shared
/// memory.
inline constexpr std::uint32_t kLz4BytesPerWarp = 8192;
inline constexpr std::uint32_t kLz4WarpsPerBlock = 4;

H5PRISM_HOST_DEVICE constexpr std::uint32_t lz4Warps(std::uint32_t decodedBytes) {
    return (decodedBytes + kLz4BytesPerWarp - 1) / kLz4BytesPerWarp;
}

/// One kernel's work on one chunk.
struct Step {
    const std::uint8_t* from = nullptr;
    std::uint8_t* to = nullptr;
    std::uint32_t fromBytes = 0;
    std::uint32_t toBytes = 0;
    /// The chunk's index in Launch::rejected.
    std::uint32_t chunk = 0;
    /// What the filter's parameters say.
    Shuffling shuffling{};
    /// What the chunk's own header says. An expanding step writes it, and the step after it reads it.
    Shuffling* found = nullptr;
    /// Where each warp's first LZ4 block starts.
    std::uint32_t* starts = nullptr;
};

/// A strided copy in words of 1, 2, 4, 8 or 16 bytes. The fastest loop comes first, and strides count bytes.
struct Copy {
    static constexpr int kMaxLoops = 5;

    const std::uint8_t* from = nullptr;
    std::uint8_t* to = nullptr;
    std::int64_t toStrides[kMaxLoops] = {};
    std::int32_t fromStrides[kMaxLoops] = {};
    std::uint32_t extents[kMaxLoops] = {};
    std::uint32_t words = 0;
    std::uint8_t loops = 0;
    std::uint8_t wordBytes = 1;
    /// Above 1, the size of the numbers in a word, whose bytes are reversed.
    std::uint8_t swapBytes = 1;
};

/// Turns stored numbers into values where they lie. Each number is in the lowest bytes of its value's place.
struct UnpackTask {
    Conversion conversion{};
    /// The kernel is quickest if they are aligned to 16 bytes.
    std::uint8_t* values = nullptr;
    std::uint64_t count = 0;
    std::uint32_t storedBytes = 1;
    std::uint32_t valueBytes = 1;
    bool isStoredAsFloat = false;

    const KeyRange* missingRanges = nullptr;
    std::uint32_t rangeCount = 0;
    std::uint64_t missingBits = 0;
    /// Repeats after `maskSize` values. It may be null.
    const std::uint8_t* mask = nullptr;
    std::uint32_t maskSize = 1;
    /// Each holds for `valuesPerFactor` values, and they repeat. They may be null.
    const double* factors = nullptr;
    std::uint64_t factorCount = 1;
    std::uint64_t valuesPerFactor = 1;

    /// If set, it gets a byte for each value: 1 where that is missing but not masked.
    std::uint8_t* flags = nullptr;
    /// Set to 1 if there is such a value.
    std::uint8_t* anyFlagged = nullptr;
};

/// One kernel over a table of tasks. The pointers are to the device's memory.
struct Launch {
    Kernel kernel{};
    const void* tasks = nullptr;
    std::uint32_t taskCount = 0;
    std::uint32_t blocksPerTask = 1;
    /// A byte for each chunk, which a kernel sets to reject it.
    std::uint8_t* rejected = nullptr;
};

/// Queues a launch in a stream. Tests have one that runs the kernels on the host.
using Launcher = void (*)(const Launch& launch, device::Stream& stream);

void launchOnGpu(const Launch& launch, device::Stream& stream);

} // namespace h5prism::decode
