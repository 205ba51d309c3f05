#pragma once

// One decoder a filter, shared by the parallel reader and libhdf5.

#include "engine/hdf5/filters/pipeline.hpp"

#include <cstddef>
#include <span>

namespace h5prism::hdf5 {

using Bytes = std::span<const std::byte>;

/// One step of decoding one chunk.
struct Decoding {
    std::span<const unsigned> parameters;
    Bytes input;
    /// The size to try first when the format does not state one.
    std::size_t likelyBytes;
    /// A result that claims more is damaged.
    std::size_t maxBytes;
    /// Takes the result if it is of exactly this size, which saves a copy.
    std::span<std::byte> preferred;
    HostBytes& scratch;

    [[nodiscard]] unsigned parameter(std::size_t index) const {
        return index < parameters.size() ? parameters[index] : 0;
    }
    /// Room for a result of `bytes`.
    [[nodiscard]] std::span<std::byte> output(std::uint64_t bytes) const;
};

/// Returns the decoded bytes: within the input, or within what `output` gave.
using Decoder = Bytes (*)(const Decoding&);

/// Quick is about 1 GB/s a core or more.
enum class Pace : bool { Quick, Slow };

struct OwnFilter {
    int id;
    const char* name;
    Decoder decode;
    Pace pace;
    /// If set, libhdf5 decodes the chunks whose parameters it turns down.
    bool (*handles)(std::span<const unsigned> parameters) = nullptr;
};

[[noreturn]] void throwDamaged(const char* problem);
inline void requireIntact(bool holds, const char* problem) {
    if (!holds) throwDamaged(problem);
}

Bytes decodeDeflate(const Decoding& step);
Bytes decodeShuffle(const Decoding& step);
Bytes decodeFletcher32(const Decoding& step);
/// The checksum that follows a chunk, lowest byte first.
[[nodiscard]] std::uint32_t fletcher32(Bytes data);
Bytes decodeSzip(const Decoding& step);
Bytes decodeNbit(const Decoding& step);
bool isNbitOfNumbers(std::span<const unsigned> parameters);
Bytes decodeScaleOffset(const Decoding& step);
Bytes decodeLzo(const Decoding& step);
Bytes decodeBzip2(const Decoding& step);
Bytes decodeLzf(const Decoding& step);
Bytes decodeBlosc(const Decoding& step);
Bytes decodeLz4(const Decoding& step);
Bytes decodeBitshuffle(const Decoding& step);
Bytes decodeZfp(const Decoding& step);
Bytes decodeZstd(const Decoding& step);
Bytes decodeBlosc2(const Decoding& step);
/// For filters that only round values as they are written, and leave nothing to undo.
Bytes decodeRounded(const Decoding& step);
/// The same for a filter id that other filters use too. BitRound and BitGroom are recognised by their
/// parameters.
Bytes decodeBitRound(const Decoding& step);
bool isBitRound(std::span<const unsigned> parameters);

inline constexpr auto kOwnFilters = std::to_array<OwnFilter>({
    {kDeflateFilter, "gzip", decodeDeflate, Pace::Slow},
    {kShuffleFilter, "shuffle", decodeShuffle, Pace::Quick},
    {kFletcher32Filter, "fletcher32", decodeFletcher32, Pace::Quick},
    {kSzipFilter, "szip", decodeSzip, Pace::Slow},
    {kNbitFilter, "nbit", decodeNbit, Pace::Quick, isNbitOfNumbers},
    {kScaleOffsetFilter, "scale-offset", decodeScaleOffset, Pace::Quick},
    {kLzoFilter, "lzo", decodeLzo, Pace::Quick},
    {kBzip2Filter, "bzip2", decodeBzip2, Pace::Slow},
    {kLzfFilter, "lzf", decodeLzf, Pace::Quick},
    {kBloscFilter, "blosc", decodeBlosc, Pace::Quick},
    {kLz4Filter, "lz4", decodeLz4, Pace::Quick},
    {kBitshuffleFilter, "bitshuffle", decodeBitshuffle, Pace::Quick},
    {kZfpFilter, "zfp", decodeZfp, Pace::Slow},
    {kZstdFilter, "zstd", decodeZstd, Pace::Quick},
    {kBitGroomFilter, "bitgroom", decodeRounded, Pace::Quick},
    {kGranularBitRoundFilter, "granular bitround", decodeRounded, Pace::Quick},
#ifdef H5PRISM_HAS_BLOSC2
    {kBlosc2Filter, "blosc2", decodeBlosc2, Pace::Quick},
#endif
    {kBitRoundFilter, "bitround", decodeBitRound, Pace::Quick, isBitRound},
    {kEarlyBitGroomFilter, "bitgroom", decodeBitRound, Pace::Quick, isBitRound},
});

} // namespace h5prism::hdf5
