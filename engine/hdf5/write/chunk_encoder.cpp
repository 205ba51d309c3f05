#include "engine/hdf5/write/chunk_encoder.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/filters/decoders.hpp"
#include "engine/hdf5/filters/shuffle.hpp"

#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

#include <cstring>

namespace h5prism::hdf5 {
namespace {

// On shuffled numbers, higher levels save a few percent and take several times as long.
constexpr unsigned kGzipLevel = 1;
constexpr unsigned kZstdLevel = 3;

unsigned levelOrUsual(Compression compression, unsigned level) {
    if (level != 0) return level;
    return compression == Compression::Zstd ? kZstdLevel : kGzipLevel;
}

std::byte* putBigEndian(std::byte* to, std::uint64_t value, int bytes) {
    while (bytes-- > 0) *to++ = static_cast<std::byte>(value >> (8 * bytes));
    return to;
}

template <class Codec, class Free>
std::shared_ptr<void> ownCodec(Codec* codec, Free free) {
    if (codec == nullptr) throw Error(Status::AllocationFailed, "There is no memory for a compressor");
    return std::shared_ptr<Codec>(codec, free);
}

} // namespace

Pipeline pipelineFor(Compression compression, unsigned level) {
    level = levelOrUsual(compression, level);
    switch (compression) {
    case Compression::None: break;
    case Compression::Gzip: return {{kShuffleFilter}, {kDeflateFilter, {level}}};
    case Compression::Zstd: return {{kShuffleFilter}, {kZstdFilter, {level}}};
    case Compression::Lz4: return {{kShuffleFilter}, {kLz4Filter, {0}}};
    }
    return {};
}

ChunkEncoder::ChunkEncoder(Compression compression, std::size_t elementBytes, bool checksum, unsigned level)
    : compression_(compression),
      elementBytes_(elementBytes),
      checksum_(checksum),
      level_(levelOrUsual(compression, level)) {}

std::span<const std::byte> ChunkEncoder::encode(std::span<const std::byte> chunk) {
    const std::span<const std::byte> compressed = compress(chunk);
    if (!checksum_) return compressed;
    const std::uint32_t sum = fletcher32(compressed);
    std::byte* const checked = checked_.reserve(compressed.size() + sizeof sum);
    std::memcpy(checked, compressed.data(), compressed.size());
    std::memcpy(checked + compressed.size(), &sum, sizeof sum);
    return {checked, compressed.size() + sizeof sum};
}

std::span<const std::byte> ChunkEncoder::compress(std::span<const std::byte> chunk) {
    if (compression_ == Compression::None) return chunk;
    if (elementBytes_ > 1) {
        shuffleBytes(chunk, elementBytes_, shuffled_.reserve(chunk.size()));
        chunk = {shuffled_.data(), chunk.size()};
    }
    const std::size_t size = compression_ == Compression::Gzip   ? gzip(chunk)
                             : compression_ == Compression::Zstd ? zstd(chunk)
                                                                 : lz4(chunk);
    return {encoded_.data(), size};
}

std::size_t ChunkEncoder::gzip(std::span<const std::byte> input) {
    if (!codec_)
        codec_ = ownCodec(libdeflate_alloc_compressor(static_cast<int>(level_)), libdeflate_free_compressor);
    auto* codec = static_cast<libdeflate_compressor*>(codec_.get());
    const std::size_t bound = libdeflate_zlib_compress_bound(codec, input.size());
    return libdeflate_zlib_compress(codec, input.data(), input.size(), encoded_.reserve(bound), bound);
}

std::size_t ChunkEncoder::zstd(std::span<const std::byte> input) {
    if (!codec_) codec_ = ownCodec(ZSTD_createCCtx(), ZSTD_freeCCtx);
    const std::size_t bound = ZSTD_compressBound(input.size());
    const std::size_t size = ZSTD_compressCCtx(static_cast<ZSTD_CCtx*>(codec_.get()), encoded_.reserve(bound),
                                               bound, input.data(), input.size(), static_cast<int>(level_));
    if (ZSTD_isError(size) != 0) {
        throw Error(Status::WriteFailed, std::string("Cannot compress a chunk: ") + ZSTD_getErrorName(size));
    }
    return size;
}

// An LZ4 chunk is its size, the block size, and one block's length and bytes. The block is stored raw unless
// compressing makes it shorter.
std::size_t ChunkEncoder::lz4(std::span<const std::byte> input) {
    constexpr std::size_t kHeaderBytes = 16;
    const auto size = static_cast<int>(input.size());
    std::byte* header = encoded_.reserve(kHeaderBytes + input.size());
    std::byte* block = header + kHeaderBytes;
    int length = LZ4_compress_default(reinterpret_cast<const char*>(input.data()),
                                      reinterpret_cast<char*>(block), size, size - 1);
    if (length == 0) {
        std::memcpy(block, input.data(), input.size());
        length = size;
    }
    header = putBigEndian(header, size, 8);
    header = putBigEndian(header, size, 4);
    putBigEndian(header, length, 4);
    return kHeaderBytes + length;
}

} // namespace h5prism::hdf5
