// Chunks are made by each codec's own library and by the formats' descriptions, then read both ways.

#include "engine/hdf5/filters/decoders.hpp"
#include "engine/hdf5/filters/pipeline.hpp"
#include "engine/hdf5/filters/shuffle.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/traverse.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <blosc.h>
#include <bzlib.h>
#include <gmock/gmock.h>
#include <lz4.h>
#include <lzo/lzo1x.h>
#include <zfp.h>
#include <zstd.h>
extern "C" {
#include <lzf.h>
}

#include <cstring>
#include <random>

namespace h5prism::test {
namespace {

using Chunk = std::string;

struct Encoded {
    int id;
    std::vector<unsigned> parameters;
    Chunk bytes;
};

template <class Compress>
Chunk compressed(const Chunk& raw, const Compress& compress) {
    Chunk out(2 * raw.size() + 1024, '\0');
    out.resize(compress(out.data(), out.size()));
    return out;
}

Chunk lz4Block(const Chunk& raw) {
    return compressed(raw, [&](char* to, int room) {
        return LZ4_compress_default(raw.data(), to, static_cast<int>(raw.size()), room);
    });
}

Chunk zstdFrame(const Chunk& raw) {
    return compressed(
        raw, [&](char* to, std::size_t room) { return ZSTD_compress(to, room, raw.data(), raw.size(), 1); });
}

Chunk bigEndian(std::uint64_t value, int bytes) {
    Chunk text;
    while (bytes-- > 0) text += static_cast<char>(value >> 8 * bytes);
    return text;
}

Chunk lz4Framed(const Chunk& raw, std::size_t blockBytes) {
    Chunk out = bigEndian(raw.size(), 8) + bigEndian(blockBytes, 4);
    for (std::size_t at = 0; at < raw.size(); at += blockBytes) {
        const Chunk block =
            at == blockBytes ? raw.substr(at, blockBytes) : lz4Block(raw.substr(at, blockBytes));
        out += bigEndian(block.size(), 4) + block;
    }
    return out;
}

Chunk bitshuffled(const Chunk& raw, std::size_t size, std::size_t blockElements,
                  Chunk (*compress)(const Chunk&)) {
    Chunk out = compress != nullptr ? bigEndian(raw.size(), 8) + bigEndian(blockElements * size, 4) : "";
    const std::size_t whole = raw.size() / size / 8 * 8;
    for (std::size_t first = 0; first < whole; first += blockElements) {
        const std::size_t count = std::min(blockElements, whole - first);
        Chunk block(count * size, '\0');
        for (std::size_t to = 0; to < 8 * block.size(); ++to) {
            const std::size_t bit = to / count;
            block[to / 8] = static_cast<char>(
                block[to / 8] | (raw[(first + to % count) * size + bit / 8] >> bit % 8 & 1) << to % 8);
        }
        out += compress != nullptr ? bigEndian(compress(block).size(), 4) + compress(block) : block;
    }
    return out + raw.substr(whole * size);
}

Encoded losslessZfp(Chunk raw) {
    zfp_field* const field = zfp_field_1d(raw.data(), zfp_type_float, raw.size() / sizeof(float));
    zfp_stream* const codec = zfp_stream_open(nullptr);
    zfp_stream_set_reversible(codec);
    const auto write = [&](void* to, std::size_t room, bool header) {
        bitstream* const bits = stream_open(to, room);
        zfp_stream_set_bit_stream(codec, bits);
        const std::size_t size =
            header ? zfp_write_header(codec, field, ZFP_HEADER_FULL) : zfp_compress(codec, field);
        zfp_stream_flush(codec);
        stream_close(bits);
        return size;
    };
    Encoded encoded{32013, std::vector<unsigned>(7),
                    compressed(raw, [&](char* to, std::size_t room) { return write(to, room, false); })};
    std::array<std::uint64_t, 3> header{};
    write(header.data(), sizeof header, true);
    std::memcpy(&encoded.parameters[1], header.data(), sizeof header);
    zfp_stream_close(codec);
    zfp_field_free(field);
    return encoded;
}

std::vector<Encoded> encodings(const Chunk& raw) {
    const auto size = static_cast<unsigned>(raw.size());
    const auto lzo = [&](char* to, lzo_uint room) {
        std::vector<char> work(LZO1X_1_MEM_COMPRESS);
        lzo1x_1_compress(reinterpret_cast<const lzo_byte*>(raw.data()), size, reinterpret_cast<lzo_byte*>(to),
                         &room, work.data());
        return room;
    };
    const auto bzip2 = [&](char* to, unsigned room) {
        BZ2_bzBuffToBuffCompress(to, &room, Chunk(raw).data(), size, 1, 0, 0);
        return room;
    };
    const auto blosc = [&](char* to, std::size_t room) {
        return blosc_compress_ctx(5, 1, 4, size, raw.data(), to, room, "lz4", 0, 1);
    };
    return {
        {305, {}, compressed(raw, lzo)},
        {307, {1}, compressed(raw, bzip2)},
        {32000,
         {},
         compressed(raw, [&](char* to, unsigned room) { return lzf_compress(raw.data(), size, to, room); })},
        {32001, {}, compressed(raw, blosc)},
        {32004, {}, lz4Framed(raw, 5000)},
        {32008, {0, 4, 4, 0, 0}, bitshuffled(raw, 4, 2048, nullptr)},
        {32008, {0, 4, 4, 0, 2}, bitshuffled(raw, 4, 2048, lz4Block)},
        {32008, {0, 4, 4, 72, 3}, bitshuffled(raw, 4, 72, zstdFrame)},
        losslessZfp(raw),
        {32015, {}, zstdFrame(raw)},
    };
}

class Filters : public testing::Test {
protected:
    void SetUp() override {
        std::mt19937 random(1);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = i < 9000 ? 0 : static_cast<float>(random() % 40);
        raw.assign(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    }

    /// Two chunks: one encoded, one that skipped the filter.
    stream::Array write(const Encoded& encoded, H5T_order_t order = H5T_ORDER_LE) {
        {
            const Id h5 = createFile(folder / "x.h5");
            const Id creation = chunked({values.size()});
            ok(H5Pset_filter(creation, encoded.id, H5Z_FLAG_OPTIONAL, encoded.parameters.size(),
                             encoded.parameters.data()));
            writeDataset(h5, "x", makeType(DType::Float32, order), {2 * values.size()}, nullptr, creation);
            const Id dataset = H5Dopen2(h5, "x", H5P_DEFAULT);
            const std::array<hsize_t, 2> origins{0, values.size()};
            ok(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, origins.data(), encoded.bytes.size(),
                              encoded.bytes.data()));
            ok(H5Dwrite_chunk(dataset, H5P_DEFAULT, 1, &origins[1], raw.size(), raw.data()));
        }
        return stream::Array::open({folder / "x.h5", "/x"});
    }

    [[nodiscard]] std::vector<float> readChunk(const stream::Array& array, std::uint64_t chunk) const {
        std::vector<float> read(values.size());
        readInto(array.sliced({{chunk * read.size(), read.size()}}),
                 {TensorDescriptor::rowMajor(DType::Float32, {read.size()}), read.data()}, {});
        return read;
    }

    TempFolder folder;
    std::vector<float> values = std::vector<float>(10'005);
    Chunk raw;
};

TEST_F(Filters, EachDecodesInParallelAndThroughLibhdf5) {
    for (const Encoded& encoded : encodings(raw)) {
        const stream::Array array = write(encoded);
        for (const stream::Array& way : {array, stream::viaLibhdf5(array)}) {
            EXPECT_EQ(readChunk(way, 0), values) << encoded.id;
            EXPECT_EQ(readChunk(way, 1), values) << encoded.id;
        }
    }
}

TEST_F(Filters, ZfpFromABigEndianMachineDecodes) {
    Encoded encoded = losslessZfp(raw);
    for (unsigned& word : std::span(encoded.parameters).subspan(1)) word = __builtin_bswap32(word);
    const stream::Array array = write(encoded, H5T_ORDER_BE);
    EXPECT_EQ(readChunk(array, 0), values);
    EXPECT_EQ(readChunk(stream::viaLibhdf5(array), 0), values);
}

TEST_F(Filters, AChunkThatIsCutShortIsNamed) {
    for (Encoded encoded : encodings(raw)) {
        encoded.bytes.resize(encoded.bytes.size() / 8 * 4);
        EXPECT_TRUE(failsWith(Status::Damaged, "chunk at [0]", [&] { return readChunk(write(encoded), 0); }))
            << encoded.id;
    }
}

TEST_F(Filters, AnEmptyChunkIsDamagedForEveryFilter) {
    std::array<std::byte, 16> chunk{};
    for (const hdf5::OwnFilter& filter : hdf5::kOwnFilters) {
        if (filter.decode == hdf5::decodeBitRound)
            continue; // It takes these parameters for another filter's.
        const hdf5::Pipeline pipeline{{filter.id, {0x10105111, 0x0570667a, 0, 48, 0xe0004905}}};
        EXPECT_TRUE(failsWith(Status::Damaged, "", [&] {
            hdf5::ChunkDecoder().decode(pipeline, 0, {}, chunk);
        })) << filter.name;
    }
}

TEST_F(Filters, AMissingOneIsNamedAndChunksThatSkippedItStillRead) {
    const stream::Array array = write({40'123, {}, "unreadable"});
    EXPECT_TRUE(failsWith(Status::MissingFilter, "filter 40123", [&] { return readChunk(array, 0); }));
    EXPECT_EQ(readChunk(array, 1), values);
}

TEST(Lz77, LzfAndLzoRestoreRunsAndNearAndFarMatchesUpToTheLastByte) {
    ASSERT_EQ(lzo_init(), LZO_E_OK);
    std::vector<char> work(LZO1X_999_MEM_COMPRESS);
    std::mt19937 random(4);
    for (int trial = 0; trial < 200; ++trial) {
        const bool isLong = trial % 20 == 0;
        Chunk raw(1, 'x');
        for (int piece = isLong ? 3000 : trial % 40; piece >= 0; --piece) {
            const std::size_t distance =
                1 + random() % std::min<std::size_t>(raw.size(), 1U << random() % 17);
            const bool isNew = random() % 2 == 0;
            for (std::size_t left = random() % (2U << random() % 9); left > 0; --left)
                raw += isNew ? static_cast<char>(random()) : raw[raw.size() - distance];
        }
        const auto lzf = [&](char* to, unsigned room) {
            return lzf_compress(raw.data(), raw.size(), to, room);
        };
        const auto lzo = [&](char* to, lzo_uint room) {
            (trial % 3 == 0 ? lzo1x_1_compress
                            : lzo1x_999_compress)(reinterpret_cast<const lzo_byte*>(raw.data()), raw.size(),
                                                  reinterpret_cast<lzo_byte*>(to), &room, work.data());
            return room;
        };
        for (const auto& [id, stored] :
             {std::pair(32000, compressed(raw, lzf)), {305, compressed(raw, lzo)}}) {
            std::vector<char> decoded(raw.size());
            hdf5::ChunkDecoder().decode({{id}}, 0, std::as_bytes(std::span(stored)),
                                        std::as_writable_bytes(std::span(decoded)));
            ASSERT_TRUE(std::ranges::equal(decoded, raw)) << id << " in trial " << trial;
        }
    }
}

TEST(Shuffle, PutsEachByteOfAllElementsTogether) {
    std::mt19937 random(2);
    for (std::size_t size = 1; size <= 33; ++size) {
        const std::size_t count = 700 + size;
        std::vector<std::byte> plain(count * size + size / 2);
        for (std::byte& byte : plain) byte = static_cast<std::byte>(random());
        std::vector<std::byte> expected = plain;
        for (std::size_t i = 0; i < count * size; ++i) expected[i % size * count + i / size] = plain[i];
        std::vector<std::byte> result(plain.size());
        hdf5::shuffleBytes(plain, size, result.data());
        EXPECT_EQ(result, expected) << size;
        hdf5::unshuffleBytes(expected, size, result.data());
        EXPECT_EQ(result, plain) << size;
    }
}

} // namespace
} // namespace h5prism::test
