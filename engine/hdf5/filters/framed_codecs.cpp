// The lz4 and bitshuffle filters: a header, then blocks that each start with their length.

#include "engine/hdf5/filters/bitshuffle_chunk.hpp"
#include "engine/hdf5/filters/decoders.hpp"
#include "engine/hdf5/filters/shuffle.hpp"

#include <lz4.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace h5prism::hdf5 {
namespace {

constexpr unsigned kBitshuffleLz4 = 2;
constexpr unsigned kBitshuffleZstd = 3;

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

BitshuffleChunk::BitshuffleChunk(std::span<const unsigned> parameters, Bytes stored, std::uint64_t maxBytes)
    : elementBytes_(parameters.size() > 2 ? parameters[2] : 0),
      codec_(parameters.size() > 4 ? parameters[4] : 0) {
    const bool compressed = codec_ == kBitshuffleLz4 || codec_ == kBitshuffleZstd;
    requireIntact(elementBytes_ != 0, "the element size is 0");

    Framing framing(stored);
    const std::uint64_t size = compressed ? framing.bigEndian(8) : stored.size();
    requireIntact(size <= maxBytes, "it decodes to more than a chunk can hold");
    std::size_t blockElements = compressed              ? framing.bigEndian(4) / elementBytes_
                                : parameters.size() > 3 ? parameters[3]
                                                        : 0;
    if (blockElements == 0) blockElements = std::max<std::size_t>(8192 / elementBytes_ / 8 * 8, 128);
    requireIntact(blockElements % 8 == 0 && size % elementBytes_ == 0, "the sizes do not fit together");

    shuffledBytes_ = size - size % (8 * elementBytes_);
    blockBytes_ = std::min(blockElements * elementBytes_, shuffledBytes_);
    for (std::uint64_t done = 0; done < shuffledBytes_; done += blockBytes_)
        blocks_.push_back(compressed ? framing.block() : framing.take(bytesOfBlock(blocks_.size())));
    tail_ = framing.take(size - shuffledBytes_);
    work_ = HostBytes(2 * blockBytes_);
}

std::size_t BitshuffleChunk::bytesOfBlock(std::size_t block) const {
    return std::min(blockBytes_, shuffledBytes_ - block * blockBytes_);
}

void BitshuffleChunk::decodeBlock(std::size_t block, std::byte* to) {
    const std::span<std::byte> shuffled = work_.span().first(bytesOfBlock(block));
    if (codec_ == kBitshuffleLz4) expandLz4(blocks_[block], shuffled);
    else if (codec_ == kBitshuffleZstd) expandZstd(blocks_[block], shuffled);
    else std::memcpy(shuffled.data(), blocks_[block].data(), shuffled.size());
    unshuffleBits(shuffled, elementBytes_, work_.data() + blockBytes_, to);
}

void BitshuffleChunk::decode(std::uint64_t offset, std::span<std::byte> to) {
    while (!to.empty() && offset < shuffledBytes_) {
        const std::size_t block = offset / blockBytes_;
        const std::size_t within = offset % blockBytes_;
        const std::size_t count = std::min(bytesOfBlock(block) - within, to.size());
        if (count == bytesOfBlock(block)) {
            decodeBlock(block, to.data());
        } else {
            if (std::exchange(keptBlock_, std::nullopt) != block)
                decodeBlock(block, kept_.reserve(blockBytes_));
            keptBlock_ = block;
            std::memcpy(to.data(), kept_.data() + within, count);
        }
        offset += count;
        to = to.subspan(count);
    }
    if (!to.empty()) std::memcpy(to.data(), &tail_[offset - shuffledBytes_], to.size());
}

Bytes decodeBitshuffle(const Decoding& step) {
    BitshuffleChunk chunk(step.parameters, step.input, step.maxBytes);
    const std::span<std::byte> output = step.output(chunk.size());
    chunk.decode(0, output);
    return output;
}

} // namespace h5prism::hdf5
