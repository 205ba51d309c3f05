#pragma once

// Seeded data, and stored chunks of it as the real libraries and plugins write them.

#include "engine/hdf5/filters/pipeline.hpp"

#include <random>

namespace h5prism::test {

using Bytes = std::vector<std::byte>;
using Random = std::mt19937_64;

/// A number from `low` to `high`, the same with every standard library.
[[nodiscard]] std::size_t between(Random& random, std::size_t low, std::size_t high);

inline constexpr unsigned kKindsOfData = 8;
/// Noise, sparse counts, smooth values, words, repeats and so on. Some kinds give long codewords or long
/// matches.
[[nodiscard]] Bytes sampleData(unsigned kind, std::size_t bytes, Random& random);

struct Deflation {
    enum class Library : std::uint8_t { Zlib, ZlibNg, Libdeflate };

    Library library = Library::Zlib;
    int level = 6;
    /// These are zlib's.
    int strategy = 0;
    int memoryLevel = 8;
    int windowBits = 15;
    /// If not 0, the stream is flushed that often, which adds empty blocks.
    std::size_t flushBytes = 0;
};

[[nodiscard]] bool hasZlibNg();
[[nodiscard]] Bytes deflated(const Bytes& data, const Deflation& how);

/// A level below 1 is the quick encoder with an acceleration of 1 - level; the others are LZ4HC's.
[[nodiscard]] Bytes lz4Framed(const Bytes& data, std::size_t blockBytes, int level);
/// Without a level, the blocks are not compressed and have no header.
[[nodiscard]] Bytes bitshuffled(const Bytes& data, std::size_t elementBytes, std::size_t blockElements,
                                std::optional<int> level);

struct Blosc {
    const char* codec = "lz4";
    int level = 5;
    int shuffle = 1;
    std::size_t elementBytes = 4;
    std::size_t blockBytes = 0;
    bool splits = true;
};

[[nodiscard]] Bytes bloscBuffer(const Bytes& data, const Blosc& how);
[[nodiscard]] Bytes shuffled(const Bytes& data, std::size_t elementBytes);
[[nodiscard]] Bytes withFletcher32(Bytes data);

/// A chunk with all that a file says of it.
struct StoredChunk {
    hdf5::Pipeline pipeline;
    std::uint32_t skipped = 0;
    Bytes stored;
    Bytes data;
    std::string description{};
};

/// Any data of up to about `mostBytes`, through any pipeline that the GPU decodes, with any settings.
[[nodiscard]] StoredChunk randomChunk(std::size_t mostBytes, Random& random);

} // namespace h5prism::test
