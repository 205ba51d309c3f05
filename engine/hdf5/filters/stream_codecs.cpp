// Filters whose chunk is one stream of a compression library.

#include "engine/core/error.hpp"
#include "engine/hdf5/filters/decoders.hpp"
#include "engine/hdf5/filters/lz77.hpp"

#include <blosc.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <zfp.h>
#include <zstd.h>
#include <zstd_errors.h>
extern "C" {
#include <szlib.h>
}

#include <algorithm>
#include <climits>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

namespace h5prism::hdf5 {
namespace {

/// `attempt` returns the decoded size, or nothing if it needs more room.
template <class Attempt>
Bytes decodeUnknownSize(const Decoding& step, const Attempt& attempt) {
    for (std::size_t room = std::min(step.likelyBytes, step.maxBytes);;
         room = std::min(2 * room + 64, step.maxBytes)) {
        const std::span<std::byte> output = step.output(room);
        if (const std::optional<std::size_t> size = attempt(output)) return output.first(*size);
        requireIntact(room < step.maxBytes, "it decodes to more than a chunk can hold");
    }
}

unsigned clampTo32Bits(std::size_t size) {
    return static_cast<unsigned>(std::min<std::size_t>(size, UINT_MAX));
}

void reverseEach(std::span<std::byte> values, std::size_t size) {
    for (std::size_t at = 0; at < values.size(); at += size) std::ranges::reverse(values.subspan(at, size));
}

template <auto Free>
struct Freer {
    template <class T>
    void operator()(T* object) const {
        Free(object);
    }
};

template <auto Free, class T>
std::unique_ptr<T, Freer<Free>> own(T* object) {
    if (object == nullptr) throw Error(Status::AllocationFailed, "out of memory");
    return std::unique_ptr<T, Freer<Free>>(object);
}

} // namespace

Bytes decodeDeflate(const Decoding& step) {
    thread_local const auto decompressor = own<libdeflate_free_decompressor>(libdeflate_alloc_decompressor());
    return decodeUnknownSize(step, [&](std::span<std::byte> output) -> std::optional<std::size_t> {
        std::size_t size = 0;
        const libdeflate_result result = libdeflate_zlib_decompress(
            decompressor.get(), step.input.data(), step.input.size(), output.data(), output.size(), &size);
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
        requireIntact(result == LIBDEFLATE_SUCCESS, kCorrupt);
        return size;
    });
}

Bytes decodeZstd(const Decoding& step) {
    thread_local const auto context = own<ZSTD_freeDCtx>(ZSTD_createDCtx());
    return decodeUnknownSize(step, [&](std::span<std::byte> output) -> std::optional<std::size_t> {
        const std::size_t size = ZSTD_decompressDCtx(context.get(), output.data(), output.size(),
                                                     step.input.data(), step.input.size());
        if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
        requireIntact(ZSTD_isError(size) == 0, ZSTD_getErrorName(size));
        return size;
    });
}

Bytes decodeLzf(const Decoding& step) {
    return decodeUnknownSize(step,
                             [&](std::span<std::byte> output) { return expandLzf(step.input, output); });
}

Bytes decodeSzip(const Decoding& step) {
    constexpr unsigned kMostPixels = SZ_MAX_PIXELS_PER_SCANLINE;
    std::uint32_t stated = 0;
    requireIntact(step.input.size() > sizeof stated, kCorrupt);
    requireIntact(step.parameters.size() == 4 && step.parameter(1) - 1 < kMostPixels &&
                      step.parameter(2) - 1 < 64 && step.parameter(3) - 1 < kMostPixels,
                  "the parameters are corrupt");
    std::memcpy(&stated, step.input.data(), sizeof stated);
    const std::span<std::byte> output = step.output(stated);
    SZ_com_t options{.options_mask = static_cast<int>(step.parameter(0)),
                     .bits_per_pixel = static_cast<int>(step.parameter(2)),
                     .pixels_per_block = static_cast<int>(step.parameter(1)),
                     .pixels_per_scanline = static_cast<int>(step.parameter(3))};
    const Bytes body = step.input.subspan(sizeof stated);
    std::size_t size = output.size();
    requireIntact(SZ_BufftoBuffDecompress(output.data(), &size, body.data(), body.size(), &options) == SZ_OK,
                  kCorrupt);
    return output.first(size);
}

Bytes decodeLzo(const Decoding& step) {
    return decodeUnknownSize(step,
                             [&](std::span<std::byte> output) { return expandLzo(step.input, output); });
}

Bytes decodeBzip2(const Decoding& step) {
    return decodeUnknownSize(step, [&](std::span<std::byte> output) -> std::optional<std::size_t> {
        unsigned size = clampTo32Bits(output.size());
        auto* const input = const_cast<char*>(reinterpret_cast<const char*>(step.input.data()));
        const int result = BZ2_bzBuffToBuffDecompress(reinterpret_cast<char*>(output.data()), &size, input,
                                                      clampTo32Bits(step.input.size()), 0, 0);
        if (result == BZ_OUTBUFF_FULL) return std::nullopt;
        requireIntact(result == BZ_OK, kCorrupt);
        return size;
    });
}

Bytes decodeBlosc(const Decoding& step) {
    requireIntact(step.input.size() >= BLOSC_MIN_HEADER_LENGTH, kCorrupt);
    std::size_t size = 0;
    std::size_t storedSize = 0;
    std::size_t blockSize = 0;
    blosc_cbuffer_sizes(step.input.data(), &size, &storedSize, &blockSize);
    // Some writers leave spare bytes after the buffer.
    requireIntact(storedSize <= step.input.size() &&
                      blosc_cbuffer_validate(step.input.data(), storedSize, &size) == 0,
                  kCorrupt);
    const std::span<std::byte> output = step.output(size);
    requireIntact(blosc_decompress_ctx(step.input.data(), output.data(), size, 1) == static_cast<int>(size),
                  kCorrupt);
    return output;
}

Bytes decodeZfp(const Decoding& step) {
    // zfp reads whole words and checks no bounds, so both streams are copied into padded buffers.
    constexpr std::size_t kHeaderWords = ZFP_HEADER_MAX_BITS / 64 + 2;
    requireIntact(step.parameters.size() > 1, "the header is missing");
    requireIntact(!step.input.empty(), kCorrupt);
    std::vector<std::uint64_t> words(kHeaderWords);
    std::memcpy(words.data(), &step.parameters[1],
                std::min(step.parameters.subspan(1).size_bytes(), kHeaderWords * 8));
    // The header is a row of bytes that the writer took for 32-bit words of its own byte order. Its values
    // are in that order too, whereas zfp decodes into the host's.
    const bool isBigEndian = step.parameter(1) >> 8 == ('z' << 16 | 'f' << 8 | 'p');
    if (isBigEndian) reverseEach(std::as_writable_bytes(std::span(words)), sizeof(unsigned));
    const auto header = own<stream_close>(stream_open(words.data(), kHeaderWords * 8));
    const auto codec = own<zfp_stream_close>(zfp_stream_open(header.get()));
    const auto field = own<zfp_field_free>(zfp_field_alloc());
    requireIntact(zfp_read_header(codec.get(), field.get(), ZFP_HEADER_FULL) != 0, "the header is corrupt");

    const std::span<std::byte> output = step.output(zfp_field_size_bytes(field.get()));
    const HostBytes padded(
        roundUp(std::max(step.input.size(), zfp_stream_maximum_size(codec.get(), field.get())) + 16, 8));
    std::fill_n(std::ranges::copy(step.input, padded.data()).out, 16, std::byte{});
    const auto body = own<stream_close>(stream_open(padded.data(), padded.size()));
    zfp_stream_set_bit_stream(codec.get(), body.get());
    zfp_field_set_pointer(field.get(), output.data());
    const std::size_t used = zfp_decompress(codec.get(), field.get());
    requireIntact(used != 0 && used <= roundUp(step.input.size(), 8), kCorrupt);
    if (isBigEndian) reverseEach(output, zfp_type_size(zfp_field_type(field.get())));
    return output;
}

} // namespace h5prism::hdf5
