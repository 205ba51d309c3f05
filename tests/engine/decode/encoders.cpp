#include "tests/engine/decode/encoders.hpp"

#include <blosc.h>
#include <fmt/format.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4hc.h>
#if __has_include(<zlib-ng.h>)
#include <zlib-ng.h>
#endif

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

// zlib's stable interface. The pinned toolchain has its library but not its header.
// NOLINTBEGIN(readability-identifier-naming)
struct ZlibStream {
    const unsigned char* next_in;
    unsigned avail_in;
    unsigned long total_in;
    unsigned char* next_out;
    unsigned avail_out;
    unsigned long total_out;
    std::array<void*, 8> rest;
};
extern "C" {
const char* zlibVersion();
int deflateInit2_(ZlibStream*, int level, int method, int windowBits, int memoryLevel, int strategy,
                  const char* version, int streamBytes);
int deflate(ZlibStream*, int flush);
int deflateEnd(ZlibStream*);
}
// NOLINTEND(readability-identifier-naming)

namespace h5prism::test {
namespace {

void require(bool holds) {
    if (!holds) throw std::runtime_error("An encoder failed");
}

void append(Bytes& to, std::span<const std::byte> more) { to.insert(to.end(), more.begin(), more.end()); }

void appendBigEndian(Bytes& to, std::uint64_t value, int bytes) {
    while (bytes-- > 0) to.push_back(static_cast<std::byte>(value >> 8 * bytes));
}

template <class Stream, class Step, class End>
Bytes runDeflate(Stream& stream, const Bytes& data, const Deflation& how, Step step, End end) {
    constexpr int kSyncFlush = 2;
    constexpr int kFinish = 4;
    Bytes stored(2 * data.size() + 1024);
    stream.next_in = reinterpret_cast<const unsigned char*>(data.data());
    stream.next_out = reinterpret_cast<unsigned char*>(stored.data());
    stream.avail_out = static_cast<unsigned>(stored.size());
    std::size_t left = data.size();
    for (; how.flushBytes != 0 && left > how.flushBytes; left -= how.flushBytes) {
        stream.avail_in = static_cast<unsigned>(how.flushBytes);
        require(step(&stream, kSyncFlush) == 0);
    }
    stream.avail_in = static_cast<unsigned>(left);
    require(step(&stream, kFinish) == 1);
    stored.resize(stream.total_out);
    end(&stream);
    return stored;
}

Bytes lz4Block(std::span<const std::byte> data, int level) {
    const auto size = static_cast<int>(data.size());
    Bytes block(LZ4_compressBound(size));
    const auto* const from = reinterpret_cast<const char*>(data.data());
    auto* const to = reinterpret_cast<char*>(block.data());
    const auto room = static_cast<int>(block.size());
    block.resize(level < 1 ? LZ4_compress_fast(from, to, size, room, 1 - level)
                           : LZ4_compress_HC(from, to, size, room, level));
    return block;
}

/// Writes the chunk through one more filter, unless the filter mask is to leave it out.
template <class Encode>
void apply(StoredChunk& chunk, hdf5::FilterStep step, Random& random, const Encode& encode) {
    const bool isSkipped = between(random, 0, 11) == 0;
    chunk.description += fmt::format(" {}{}", step.id, isSkipped ? " (skipped)" : "");
    if (isSkipped) chunk.skipped |= 1U << chunk.pipeline.size();
    else chunk.stored = encode(chunk.stored);
    chunk.pipeline.push_back(std::move(step));
}

void applyCodec(StoredChunk& chunk, unsigned size, Random& random) {
    const auto pick = [&](int low, int high) {
        return low + static_cast<int>(between(random, 0, high - low));
    };
    const int codec = pick(0, 9);
    if (codec < 4) {
        Deflation how{static_cast<Deflation::Library>(pick(0, 2)),
                      pick(0, 9),
                      pick(0, 1) * pick(0, 4),
                      pick(1, 9),
                      pick(9, 15),
                      pick(0, 5) == 0 ? between(random, 200, 5000) : 0};
        if (how.library == Deflation::Library::ZlibNg && !hasZlibNg()) how.library = Deflation::Library::Zlib;
        apply(chunk, {1, {6}}, random, [&](const Bytes& data) { return deflated(data, how); });
    } else if (codec == 4) {
        const unsigned block = pick(0, 1) == 0 ? 1U << 30 : pick(100, 20000);
        apply(chunk, {32004, {block}}, random,
              [&](const Bytes& data) { return lz4Framed(data, block, pick(-3, 9)); });
    } else if (codec < 7) {
        if (chunk.stored.size() % size != 0) size = 1;
        const unsigned elements = pick(0, 1) * 8 * pick(16, 1000);
        const std::optional<int> level = pick(0, 3) == 0 ? std::nullopt : std::optional(pick(-1, 3));
        apply(chunk, {32008, {0, 5, size, elements, level ? 2U : 0U}}, random,
              [&](const Bytes& data) { return bitshuffled(data, size, elements, level); });
    } else if (codec < 9) {
        const bool isHc = pick(0, 2) == 0;
        const Blosc how{
            isHc ? "lz4hc" : "lz4", pick(0, 9), pick(0, 2), size, pick(0, 1) * between(random, 128, 9000),
            pick(0, 1) == 0};
        apply(chunk, {32001, {2, 2, size, 0, 5, 1, isHc ? 2U : 1U}}, random,
              [&](const Bytes& data) { return bloscBuffer(data, how); });
    }
}

} // namespace

std::size_t between(Random& random, std::size_t low, std::size_t high) {
    return low + random() % (high - low + 1);
}

Bytes sampleData(unsigned kind, std::size_t bytes, Random& random) {
    Bytes data(bytes);
    const std::size_t period = between(random, 1, 40);
    for (std::size_t at = 0; at < bytes;) {
        const std::uint64_t dice = random();
        const auto put = [&](std::uint64_t value) { data[at++] = static_cast<std::byte>(value); };
        const auto repeat = [&](std::size_t distance, std::size_t length) {
            for (; length > 0 && distance <= at && at < bytes; --length, ++at) data[at] = data[at - distance];
        };
        // The last kind changes between the others.
        switch (kind + 1 < kKindsOfData ? kind : (at / 3000 + period) % (kKindsOfData - 1)) {
        case 0: put(dice); break;
        case 1: put(dice % 100 == 0 && at % 2 == 0 ? dice >> 61 : 0); break;
        case 2: put(std::llround(100 + 60 * std::sin(static_cast<double>(at) / 300)) + dice % 9); break;
        case 3: put(std::countr_zero(dice) * 11 + (dice >> 62)); break;
        case 4: put(dice % 64); break;
        case 5:
            put('a' + dice % 26);
            repeat(std::size_t{1} << (dice >> 8) % 17 | (dice >> 16) % 4, (dice >> 24) % 12);
            break;
        default: put(dice); repeat(period, (dice >> 8) % 700);
        }
    }
    return data;
}

bool hasZlibNg() {
#ifdef ZLIBNG_VERSION
    return true;
#else
    return false;
#endif
}

Bytes deflated(const Bytes& data, const Deflation& how) {
    constexpr int kMethod = 8;
    if (how.library == Deflation::Library::Zlib) {
        ZlibStream stream{};
        require(deflateInit2_(&stream, how.level, kMethod, how.windowBits, how.memoryLevel, how.strategy,
                              zlibVersion(), sizeof stream) == 0);
        return runDeflate(stream, data, how, deflate, deflateEnd);
    }
#ifdef ZLIBNG_VERSION
    if (how.library == Deflation::Library::ZlibNg) {
        zng_stream stream{};
        require(zng_deflateInit2(&stream, how.level, kMethod, how.windowBits, how.memoryLevel,
                                 how.strategy) == 0);
        return runDeflate(stream, data, how, zng_deflate, zng_deflateEnd);
    }
#endif
    libdeflate_compressor* const compressor = libdeflate_alloc_compressor(how.level);
    Bytes stored(libdeflate_zlib_compress_bound(compressor, data.size()));
    stored.resize(
        libdeflate_zlib_compress(compressor, data.data(), data.size(), stored.data(), stored.size()));
    libdeflate_free_compressor(compressor);
    return stored;
}

Bytes lz4Framed(const Bytes& data, std::size_t blockBytes, int level) {
    blockBytes = std::min(blockBytes, data.size());
    Bytes stored;
    appendBigEndian(stored, data.size(), 8);
    appendBigEndian(stored, blockBytes, 4);
    for (std::size_t at = 0; at < data.size(); at += blockBytes) {
        const auto plain = std::span(data).subspan(at, std::min(blockBytes, data.size() - at));
        const Bytes block = lz4Block(plain, level);
        appendBigEndian(stored, std::min(block.size(), plain.size()), 4);
        append(stored, block.size() < plain.size() ? std::span(block) : plain);
    }
    return stored;
}

Bytes bitshuffled(const Bytes& data, std::size_t elementBytes, std::size_t blockElements,
                  std::optional<int> level) {
    if (blockElements == 0) blockElements = std::max<std::size_t>(8192 / elementBytes / 8 * 8, 128);
    Bytes stored;
    if (level) {
        appendBigEndian(stored, data.size(), 8);
        appendBigEndian(stored, blockElements * elementBytes, 4);
    }
    const std::size_t elements = data.size() / elementBytes / 8 * 8;
    for (std::size_t first = 0; first < elements; first += blockElements) {
        const std::size_t count = std::min(blockElements, elements - first);
        Bytes block(count * elementBytes);
        for (std::size_t bit = 0; bit < 8 * elementBytes; ++bit) {
            for (std::size_t i = 0; i < count; ++i) {
                const std::byte value = data[(first + i) * elementBytes + bit / 8] >> bit % 8 & std::byte{1};
                block[(bit * count + i) / 8] |= value << i % 8;
            }
        }
        if (level) {
            block = lz4Block(block, *level);
            appendBigEndian(stored, block.size(), 4);
        }
        append(stored, block);
    }
    append(stored, std::span(data).subspan(elements * elementBytes));
    return stored;
}

Bytes bloscBuffer(const Bytes& data, const Blosc& how) {
    blosc_set_splitmode(how.splits ? BLOSC_FORWARD_COMPAT_SPLIT : BLOSC_NEVER_SPLIT);
    Bytes stored(data.size() + BLOSC_MAX_OVERHEAD);
    const int bytes = blosc_compress_ctx(how.level, how.shuffle, how.elementBytes, data.size(), data.data(),
                                         stored.data(), stored.size(), how.codec, how.blockBytes, 1);
    blosc_set_splitmode(BLOSC_FORWARD_COMPAT_SPLIT);
    require(bytes > 0);
    stored.resize(bytes);
    return stored;
}

Bytes shuffled(const Bytes& data, std::size_t elementBytes) {
    Bytes stored = data;
    const std::size_t count = data.size() / elementBytes;
    for (std::size_t at = 0; at < count * elementBytes; ++at)
        stored[at % elementBytes * count + at / elementBytes] = data[at];
    return stored;
}

Bytes withFletcher32(Bytes data) {
    const auto add = [](std::uint32_t sum, std::uint32_t more) {
        return (sum + more) % 65536 + (sum + more) / 65536;
    };
    std::uint32_t low = 0;
    std::uint32_t high = 0;
    for (std::size_t at = 0; at < data.size(); at += 2) {
        const std::byte second = at + 1 < data.size() ? data[at + 1] : std::byte{0};
        low =
            add(low, std::to_integer<std::uint32_t>(data[at]) << 8 | std::to_integer<std::uint32_t>(second));
        high = add(high, low);
    }
    for (int shift = 0; shift < 32; shift += 8)
        data.push_back(static_cast<std::byte>((high << 16 | low) >> shift));
    return data;
}

StoredChunk randomChunk(std::size_t mostBytes, Random& random) {
    constexpr std::array kSizes{1U, 2U, 2U, 3U, 4U, 4U, 8U, 12U, 16U, 70U};
    const unsigned size = kSizes.at(between(random, 0, kSizes.size() - 1));
    std::size_t elements = between(random, 1, mostBytes / size / (between(random, 0, 3) == 0 ? 40 : 1) + 1);
    if (between(random, 0, 1) == 0) elements = (elements + 15) / 16 * 16;
    const auto kind = static_cast<unsigned>(between(random, 0, kKindsOfData - 1));
    StoredChunk chunk;
    chunk.stored = chunk.data = sampleData(kind, elements * size, random);
    chunk.description = fmt::format("{} elements of {} bytes, of kind {}, through", elements, size, kind);

    const std::size_t checksum = between(random, 0, 5);
    if (checksum == 0) apply(chunk, {3}, random, withFletcher32);
    if (between(random, 0, 2) == 0)
        apply(chunk, {2, {size}}, random, [&](const Bytes& data) { return shuffled(data, size); });
    applyCodec(chunk, size, random);
    if (checksum == 1) apply(chunk, {3}, random, withFletcher32);
    return chunk;
}

} // namespace h5prism::test
