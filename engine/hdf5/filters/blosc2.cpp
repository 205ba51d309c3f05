// Apart from the other codecs because blosc.h and blosc2.h define the same names.

#include "engine/core/error.hpp"
#include "engine/hdf5/filters/decoders.hpp"

#ifdef H5PRISM_HAS_BLOSC2

#include <b2nd.h>
#include <blosc2.h>
#include <blosc2/codecs-registry.h>
#include <blosc2/filters-registry.h>
#include <fmt/format.h>

#include <memory>
#include <mutex>

namespace h5prism::hdf5 {
namespace {

constexpr const char* kCorruptFrame = "the frame is corrupt";

using Chunks = std::unique_ptr<blosc2_schunk, decltype(&blosc2_schunk_free)>;

std::uint64_t bigEndianAt(Bytes bytes, std::size_t offset, std::size_t size = 1) {
    requireIntact(offset <= bytes.size() && size <= bytes.size() - offset, kCorruptFrame);
    std::uint64_t value = 0;
    for (const std::byte byte : bytes.subspan(offset, size))
        value = value << 8 | std::to_integer<std::uint64_t>(byte);
    return value;
}

/// To find any codec or filter that it lacks, c-blosc2 loads libraries and runs `python`. So every header
/// is checked before it sees one. In frames and chunks alike, the codec's number follows the filters'.
void requireBuiltIn(Bytes header, std::size_t filtersAt, bool namesCodec) {
    const auto refuse = [](const char* kind, std::uint64_t id) {
        throw Error(
            Status::MissingFilter,
            fmt::format("it needs Blosc2's plugin {} {}, and h5prism loads no such plugins", kind, id));
    };
    for (std::size_t slot = 0; slot < BLOSC2_MAX_FILTERS; ++slot) {
        const std::uint64_t filter = bigEndianAt(header, filtersAt + slot);
        if (filter > BLOSC_FILTER_INT_TRUNC) refuse("filter", filter);
    }
    const std::uint64_t codec = bigEndianAt(header, filtersAt + BLOSC2_MAX_FILTERS);
    if (namesCodec && codec > BLOSC_CODEC_ZFP_FIXED_RATE) refuse("codec", codec);
}

void checkChunk(Bytes chunk) {
    constexpr unsigned kHasLongHeader = BLOSC_DOSHUFFLE | BLOSC_DOBITSHUFFLE;
    const std::uint64_t flags = bigEndianAt(chunk, BLOSC2_CHUNK_FLAGS);
    const bool namesCodec = flags >> 5 == BLOSC_UDCODEC_FORMAT;
    if ((flags & kHasLongHeader) == kHasLongHeader)
        requireBuiltIn(chunk, BLOSC2_CHUNK_FILTER_CODES, namesCodec);
    else requireIntact(!namesCodec, kCorruptFrame);
}

Chunks openChecked(Bytes frame) {
    constexpr std::size_t kHeaderLengthAt = 11, kKindAt = 26, kCodecAt = 27, kChunkBytesAt = 39,
                          kFiltersAt = 71;
    // The other kind keeps its chunks in files.
    requireIntact(bigEndianAt(frame, kKindAt) == 0, kCorruptFrame);
    requireBuiltIn(frame, kFiltersAt, (bigEndianAt(frame, kCodecAt) & 0xf) == BLOSC_UDCODEC_FORMAT);
    // The list of chunks follows them, and is a chunk itself.
    const std::uint64_t headerBytes = bigEndianAt(frame, kHeaderLengthAt, 4);
    const std::uint64_t chunkBytes = bigEndianAt(frame, kChunkBytesAt, 8);
    requireIntact(headerBytes <= frame.size() && chunkBytes <= frame.size() - headerBytes, kCorruptFrame);
    checkChunk(frame.subspan(headerBytes + chunkBytes));

    Chunks chunks(blosc2_schunk_from_buffer(
                      const_cast<std::uint8_t*>(reinterpret_cast<const std::uint8_t*>(frame.data())),
                      std::ssize(frame), false),
                  blosc2_schunk_free);
    requireIntact(chunks != nullptr, kCorruptFrame);
    for (std::int64_t number = 0; number < chunks->nchunks; ++number) {
        std::uint8_t* chunk = nullptr;
        bool isCopy = false;
        const int size = blosc2_schunk_get_lazychunk(chunks.get(), number, &chunk, &isCopy);
        const std::unique_ptr<void, void (*)(void*)> copy(isCopy ? chunk : nullptr, std::free);
        requireIntact(size > 0, kCorruptFrame);
        checkChunk(std::as_bytes(std::span(chunk, size)));
    }
    return chunks;
}

Bytes decodeArray(const Decoding& step, Chunks chunks) {
    b2nd_array_t* opened = nullptr;
    requireIntact(b2nd_from_schunk(chunks.get(), &opened) >= 0, kCorruptFrame);
    const std::unique_ptr<b2nd_array_t, decltype(&b2nd_free)> array(opened, b2nd_free);
    array->sc = chunks.release(); // The array frees them.
    const std::span<std::byte> output = step.output(checkedProduct(array->nitems, array->sc->typesize));
    requireIntact(b2nd_to_cbuffer(array.get(), output.data(), static_cast<std::int64_t>(output.size())) >= 0,
                  kCorruptFrame);
    return output;
}

} // namespace

Bytes decodeBlosc2(const Decoding& step) {
    static std::once_flag started;
    std::call_once(started, blosc2_init);

    Chunks chunks = openChecked(step.input);
    // A multi-dimensional chunk is stored in blocks of its own shape, not in row-major order.
    if (blosc2_meta_exists(chunks.get(), "b2nd") >= 0 || blosc2_meta_exists(chunks.get(), "caterva") >= 0) {
        return decodeArray(step, std::move(chunks));
    }
    const std::span<std::byte> output = step.output(chunks->nbytes);
    const auto size = static_cast<std::int32_t>(output.size());
    requireIntact(blosc2_schunk_decompress_chunk(chunks.get(), 0, output.data(), size) == chunks->nbytes,
                  kCorruptFrame);
    return output;
}

} // namespace h5prism::hdf5

#endif
