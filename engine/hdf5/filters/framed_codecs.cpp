// The lz4 and bitshuffle filters: a header, then blocks that each start with their length.

#include "engine/hdf5/filters/decoders.hpp"
#include "engine/hdf5/filters/shuffle.hpp"

#include <lz4.h>

#include <algorithm>
#include <cstring>

namespace h5prism::hdf5 {
namespace {

class Framing {
public:
    explicit Framing(Bytes input) : rest_(input) {}

    Bytes take(std::uint64_t bytes) {
        requireIntact(bytes <= rest_.size(), "the chunk is cut short");
        const Bytes taken = rest_.first(bytes);
        rest_ = rest_.subspan(bytes);
        return taken;
    }
    std::uint64_t bigEndian(std::size_t bytes) {
        std::uint64_t value = 0;
        for (const std::byte byte : take(bytes)) value = value << 8 | std::to_integer<std::uint64_t>(byte);
        return value;
    }
    Bytes block() { return take(bigEndian(4)); }

private:
    Bytes rest_;
};

void expandLz4(Bytes block, std::span<std::byte> output) {
    requireIntact(std::max(block.size(), output.size()) <= LZ4_MAX_INPUT_SIZE &&
                      LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()),
                                          reinterpret_cast<char*>(output.data()),
                                          static_cast<int>(block.size()),
                                          static_cast<int>(output.size())) == static_cast<int>(output.size()),
                  "a block is corrupt");
}

void expandZstd(Bytes block, std::span<std::byte> output) {
    HostBytes unused;
    requireIntact(decodeZstd({{}, block, output.size(), output.size(), output, unused}).size() ==
                      output.size(),
                  "a block is corrupt");
}

} // namespace

Bytes decodeLz4(const Decoding& step) {
    Framing framing(step.input);
    const std::span<std::byte> output = step.output(framing.bigEndian(8));
    const std::size_t blockBytes = framing.bigEndian(4);
    requireIntact(blockBytes != 0, "the block size is 0");
    for (std::size_t done = 0; done < output.size(); done += blockBytes) {
        const std::span<std::byte> part = output.subspan(done, std::min(blockBytes, output.size() - done));
        const Bytes block = framing.block();
        if (block.size() == part.size()) std::memcpy(part.data(), block.data(), block.size());
        else expandLz4(block, part);
    }
    return output;
}

Bytes decodeBitshuffle(const Decoding& step) {
    constexpr unsigned kLz4 = 2;
    constexpr unsigned kZstd = 3;
    const std::size_t elementBytes = step.parameter(2);
    const unsigned codec = step.parameter(4);
    const bool compressed = codec == kLz4 || codec == kZstd;
    requireIntact(elementBytes != 0, "the element size is 0");

    Framing framing(step.input);
    const std::span<std::byte> output = step.output(compressed ? framing.bigEndian(8) : step.input.size());
    std::size_t blockElements = compressed ? framing.bigEndian(4) / elementBytes : step.parameter(3);
    if (blockElements == 0) blockElements = std::max<std::size_t>(8192 / elementBytes / 8 * 8, 128);
    requireIntact(blockElements % 8 == 0 && output.size() % elementBytes == 0,
                  "the sizes do not fit together");

    const std::size_t shuffledBytes = output.size() - output.size() % (8 * elementBytes);
    const std::size_t blockBytes = std::min(blockElements * elementBytes, shuffledBytes);
    const HostBytes work(2 * blockBytes);
    for (std::size_t done = 0; done < shuffledBytes; done += blockBytes) {
        const std::span<std::byte> block = work.span().first(std::min(blockBytes, shuffledBytes - done));
        if (!compressed) std::memcpy(block.data(), framing.take(block.size()).data(), block.size());
        else if (codec == kLz4) expandLz4(framing.block(), block);
        else expandZstd(framing.block(), block);
        unshuffleBits(block, elementBytes, work.data() + blockBytes, &output[done]);
    }
    std::ranges::copy(framing.take(output.size() - shuffledBytes), output.subspan(shuffledBytes).begin());
    return output;
}

} // namespace h5prism::hdf5
