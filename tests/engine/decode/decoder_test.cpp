// The kernels against the real encoders and the CPU's decoders. On the CPU they run in the emulator.

#include "engine/core/error.hpp"
#include "engine/decode/decoder.hpp"
#include "engine/device/copy.hpp"
#include "engine/stream/gpu_filters.hpp"
#include "tests/engine/decode/emulator.hpp"
#include "tests/engine/decode/encoders.hpp"
#include "tests/support/each_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace h5prism::test {
namespace {

using Library = Deflation::Library;

constexpr std::byte kUntouched{0xcd};

class Kernels : public OnEachDevice {
protected:
    /// The emulator is about a thousand times slower than a GPU.
    [[nodiscard]] static std::size_t scaled(std::size_t emulated, std::size_t real) {
        return GetParam().isGpu() ? real : emulated;
    }

    [[nodiscard]] static device::Memory toDevice(const Bytes& bytes) {
        device::Memory memory(GetParam(), roundUp(bytes.size() + 1, 4));
        device::Stream stream(GetParam());
        device::copyBytes(memory.data(), GetParam(), bytes.data(), Device::cpu(), bytes.size(), stream);
        stream.synchronize();
        return memory;
    }

    [[nodiscard]] static Bytes fromDevice(const device::Memory& memory, std::size_t size) {
        Bytes bytes(size);
        device::Stream stream(GetParam());
        device::copyBytes(bytes.data(), Device::cpu(), memory.data(), GetParam(), size, stream);
        stream.synchronize();
        return bytes;
    }

    [[nodiscard]] static std::vector<std::size_t> run(std::span<const decode::Chunk> chunks) {
        decode::Decoder decoder(GetParam());
        decoder.start(chunks, launcherFor(GetParam()));
        return decoder.finish();
    }

    /// Decodes them as one batch; a rejected chunk gives nothing. Stored chunks lie at any alignment. Each
    /// has memory of its own if `isolated`, so that a sanitizer sees any read past its end.
    [[nodiscard]] static std::vector<std::optional<Bytes>> decodeAll(const std::vector<StoredChunk>& given,
                                                                     bool isolated = true) {
        constexpr std::size_t kGuardBytes = 32;
        std::vector<std::vector<decode::Filter>> filters(given.size());
        std::vector<Bytes> inputs(isolated ? given.size() : 1);
        std::vector<std::size_t> inputAt;
        std::vector<std::size_t> outputAt{0};
        for (std::size_t i = 0; i < given.size(); ++i) {
            filters[i] = stream::gpuFilters(given[i].pipeline).value();
            Bytes& input = inputs[isolated ? i : 0];
            inputAt.push_back(input.size() + i % 5);
            input.resize(inputAt.back());
            input.insert(input.end(), given[i].stored.begin(), given[i].stored.end());
            outputAt.push_back(roundUp(outputAt.back() + given[i].data.size(), 16) + kGuardBytes + i % 3 / 2);
        }
        std::vector<device::Memory> stored;
        std::ranges::transform(inputs, std::back_inserter(stored), toDevice);
        const device::Memory target = toDevice(Bytes(outputAt.back(), kUntouched));
        std::vector<decode::Chunk> chunks;
        for (std::size_t i = 0; i < given.size(); ++i) {
            const decode::Placement whole{
                0, target.data() + outputAt[i], {{std::ssize(given[i].data), 1, 1}}};
            chunks.push_back({stored[isolated ? i : 0].data() + inputAt[i],
                              given[i].stored.size(),
                              given[i].data.size(),
                              filters[i],
                              given[i].skipped,
                              {whole}});
        }
        const std::vector<std::size_t> rejected = run(chunks);

        const Bytes output = fromDevice(target, outputAt.back());
        std::vector<std::optional<Bytes>> results(given.size());
        for (std::size_t i = 0; i < given.size(); ++i) {
            const auto room = std::span(output).subspan(outputAt[i], outputAt[i + 1] - outputAt[i]);
            const auto guard = room.subspan(given[i].data.size());
            EXPECT_EQ(std::ranges::count(guard, kUntouched), std::ssize(guard)) << given[i].description;
            if (!std::ranges::binary_search(rejected, i)) results[i].emplace(room.begin(), guard.begin());
        }
        return results;
    }

    static void expectDecoded(const std::vector<StoredChunk>& chunks) {
        const auto results = decodeAll(chunks);
        for (std::size_t i = 0; i < chunks.size(); ++i) {
            EXPECT_TRUE(results[i] == chunks[i].data)
                << (results[i] ? "Wrong: " : "Rejected: ") << chunks[i].description;
        }
    }

    /// Adds a chunk for each kind of data on a GPU, and for one kind after another in the emulator.
    template <class Encode>
    void addChunks(const hdf5::FilterStep& step, std::size_t elementBytes, const std::string& settings,
                   const Encode& encode) {
        for (std::size_t i = 0; i < scaled(1, kKindsOfData); ++i) {
            const unsigned kind = (chunks.size() + chunks.size() / kKindsOfData) % kKindsOfData;
            const std::size_t most = scaled(60'000, 200'000) / elementBytes;
            const std::size_t elements =
                between(random, 1, most / 8) * 8 + (between(random, 0, 2) == 0 ? 3 : 0);
            const Bytes data = sampleData(kind, elements * elementBytes, random);
            chunks.push_back({{step},
                              0,
                              encode(data),
                              data,
                              fmt::format("{} bytes of kind {}, {}", data.size(), kind, settings)});
        }
    }

    void addDeflated(const Deflation& how) {
        addChunks({1, {6}}, 1, fmt::format("level {}, strategy {}", how.level, how.strategy),
                  [&](const Bytes& data) { return deflated(data, how); });
    }

    void expectEveryLevelAndStrategy(Library library) {
        for (int level = 0; level <= 9; ++level) {
            for (int strategy = 0; strategy <= 4; ++strategy) addDeflated({library, level, strategy});
        }
        expectDecoded(chunks);
    }

    Random random{20240};
    std::vector<StoredChunk> chunks;
};

H5PRISM_ON_EACH_DEVICE(Kernels);

std::optional<Bytes> decodeOnCpu(const StoredChunk& chunk) {
    Bytes data(chunk.data.size());
    try {
        hdf5::ChunkDecoder().decode(chunk.pipeline, chunk.skipped, chunk.stored, data);
    } catch (const Error&) {
        return std::nullopt;
    }
    return data;
}

void damage(StoredChunk& chunk, Random& random) {
    Bytes& stored = chunk.stored;
    // Headers and the ends of streams have the most rules, so half of the damage goes there.
    const std::size_t near = between(random, 0, std::min<std::size_t>(stored.size() - 1, 40));
    const std::size_t where = between(random, 0, 3);
    const std::size_t at = where == 0   ? near
                           : where == 1 ? stored.size() - 1 - near
                                        : between(random, 0, stored.size() - 1);
    const auto rest = std::span(stored).subspan(at);
    const auto some = rest.first(std::min(rest.size(), between(random, 1, 64)));
    switch (between(random, 0, 8)) {
    case 0: stored.resize(at); break;
    case 1: stored.insert(stored.begin() + std::ssize(stored) - std::ssize(rest), std::byte(random())); break;
    case 2: stored.erase(stored.end() - std::ssize(rest)); break;
    case 3: std::ranges::fill(some, between(random, 0, 1) == 0 ? std::byte{0} : std::byte{255}); break;
    case 4: std::ranges::generate(some, [&] { return std::byte(random()); }); break;
    case 5: stored[at] = std::byte(random()); break;
    case 6:
        chunk.data.resize(std::max<std::size_t>(chunk.data.size() + between(random, 0, 16), 9) - 8);
        break;
    default: stored[at] ^= std::byte{1} << between(random, 0, 7);
    }
}

TEST_P(Kernels, InflateWhatZlibWrites) { expectEveryLevelAndStrategy(Library::Zlib); }

TEST_P(Kernels, InflateWhatZlibNgWrites) {
    if (!hasZlibNg()) GTEST_SKIP() << "There is no zlib-ng";
    expectEveryLevelAndStrategy(Library::ZlibNg);
}

TEST_P(Kernels, InflateWhatLibdeflateWrites) {
    for (int level = 0; level < 2 * 13; ++level) addDeflated({Library::Libdeflate, level / 2});
    expectDecoded(chunks);
}

TEST_P(Kernels, InflateRoundsThatFillManyWindows) {
    for (const unsigned kind : {1U, 6U, kKindsOfData - 1}) {
        const Bytes data = sampleData(kind, scaled(600'000, 9'000'000), random);
        chunks.push_back({{{1}}, 0, deflated(data, {}), data, fmt::format("kind {}", kind)});
    }
    const Bytes zeros(scaled(600'000, 40'000'000));
    chunks.push_back({{{1}, {3}}, 0, withFletcher32(deflated(zeros, {})), zeros, "zeros"});
    expectDecoded(chunks);
}

TEST_P(Kernels, ExpandLz4OfEveryLevelAndBlockSize) {
    for (int level = -4; level <= 12; ++level) {
        for (const unsigned block : {300U, 8192U, 20'000U, 1U << 30}) {
            addChunks({32004, {block}}, 1, fmt::format("level {}, blocks of {}", level, block),
                      [&](const Bytes& data) { return lz4Framed(data, block, level); });
        }
    }
    expectDecoded(chunks);
}

TEST_P(Kernels, UndoBitshuffleOfEveryElementAndBlockSize) {
    for (const unsigned size : {1U, 2U, 3U, 4U, 8U, 16U, 100U}) {
        for (const unsigned elements : {0U, 136U, 16'384U}) {
            for (const std::optional<int> level :
                 {std::optional<int>(), std::optional(0), std::optional(9)}) {
                addChunks(
                    {32008, {0, 5, size, elements, level ? 2U : 0U}}, size,
                    fmt::format("blocks of {} x {} bytes, level {}", elements, size, level.value_or(-1)),
                    [&](const Bytes& data) { return bitshuffled(data, size, elements, level); });
            }
        }
    }
    expectDecoded(chunks);
}

TEST_P(Kernels, ExpandBloscOfEveryLevelAndMode) {
    constexpr std::array kSizes{1U, 2U, 4U, 8U, 3U, 16U, 20U};
    for (unsigned setting = 0; setting < 2 * 10 * 3 * 2; ++setting) {
        const unsigned codec = setting % 2;
        const Blosc how{codec == 0 ? "lz4" : "lz4hc",       static_cast<int>(setting / 2 % 10),
                        static_cast<int>(setting / 20 % 3), kSizes.at(setting % kSizes.size()),
                        setting % 3 == 0 ? 5000U : 0U,      setting < 60};
        addChunks({32001, {2, 2, 0, 0, 0, 0, 1 + codec}}, how.elementBytes,
                  fmt::format("setting {}", setting),
                  [&](const Bytes& data) { return bloscBuffer(data, how); });
    }
    expectDecoded(chunks);
}

TEST_P(Kernels, UndoAnyPipelineWithAnyFilterMask) {
    for (std::size_t i = 0; i < scaled(300, 3000); ++i) chunks.push_back(randomChunk(12'000, random));
    expectDecoded(chunks);
}

TEST_P(Kernels, CheckFletcher32WhoseSumsAreMultiplesOfItsModulus) {
    for (const Bytes& data : {Bytes(1000), Bytes(1000, std::byte{255}), Bytes(300'001, std::byte{255})})
        chunks.push_back({{{3}}, 0, withFletcher32(data), data});
    expectDecoded(chunks);
    // 65535 and 0 are the same to the modulus, but not to libhdf5.
    std::fill_n(chunks[0].stored.rbegin(), 4, std::byte{255});
    std::fill_n(chunks[1].stored.rbegin(), 4, std::byte{0});
    chunks.pop_back();
    EXPECT_EQ(decodeAll(chunks), std::vector<std::optional<Bytes>>(2));
}

TEST_P(Kernels, LeaveAStreamOfCountlessEmptyBlocksToTheCpu) {
    const Bytes data = sampleData(2, 500, random);
    Bytes stored = deflated(data, {});
    constexpr std::array kEmptyBlock{std::byte{0}, std::byte{0}, std::byte{0}, std::byte{255},
                                     std::byte{255}};
    for (int block = 0; block < 2000; ++block)
        stored.insert(stored.begin() + 2, kEmptyBlock.begin(), kEmptyBlock.end());
    const StoredChunk chunk{{{1}}, 0, stored, data};
    EXPECT_EQ(decodeOnCpu(chunk), data);
    EXPECT_FALSE(decodeAll({chunk}).front());
}

// H5PRISM_DAMAGED_CHUNKS sets how many there are.
TEST_P(Kernels, NeverAcceptWhatTheCpuRejects) {
    constexpr std::size_t kBatch = 2000;
    constexpr std::size_t kDamagesOfEach = 10;
    const char* const wanted = std::getenv("H5PRISM_DAMAGED_CHUNKS");
    const std::size_t count = wanted != nullptr ? std::stoul(wanted) : scaled(2000, 100'000);
    std::size_t rejectedByBoth = 0;
    std::size_t rejectedByGpuAlone = 0;
    for (std::size_t done = 0; done < count; done += chunks.size()) {
        chunks.clear();
        while (chunks.size() < std::min(kBatch, count - done)) {
            const StoredChunk intact = randomChunk(scaled(4000, 30'000), random);
            for (std::size_t i = 0; i < kDamagesOfEach; ++i) damage(chunks.emplace_back(intact), random);
        }
        const auto results = decodeAll(chunks, done == 0);
        for (std::size_t i = 0; i < chunks.size(); ++i) {
            const std::optional<Bytes> expected = decodeOnCpu(chunks[i]);
            if (!results[i]) ++(expected ? rejectedByGpuAlone : rejectedByBoth);
            else ASSERT_TRUE(results[i] == expected) << "Chunk " << done + i << ": " << chunks[i].description;
        }
    }
    EXPECT_GT(rejectedByBoth, count / 3);
    // These go to the CPU's decoder, which is a little more lenient.
    EXPECT_LT(rejectedByGpuAlone, count / 50 + 2);
    RecordProperty("rejected_by_both", std::to_string(rejectedByBoth));
    RecordProperty("rejected_by_gpu_alone", std::to_string(rejectedByGpuAlone));
}

TEST_P(Kernels, PlaceNumbersWithAnyStridesAndByteOrder) {
    for (int trial = 0; trial < 300; ++trial) {
        const std::int64_t size = std::int64_t{1} << between(random, 0, 3);
        decode::Placement placement{.numberBytes = static_cast<std::uint32_t>(size),
                                    .isBigEndian = between(random, 0, 1) == 0};
        // A struct around the number, steps, and gaps in the target.
        placement.offset = between(random, 0, 3) == 0 ? 3 : 0;
        std::int64_t in = size + placement.offset;
        std::int64_t out = size;
        Extents extents(between(random, 0, 7));
        for (std::size_t axis = extents.size(); axis-- > 0;) {
            const auto extent = static_cast<std::int64_t>(between(random, 1, 3) * (in < 16 ? 4 : 1));
            const std::int64_t step = std::array{1, 1, 1, 2, -1}.at(between(random, 0, 4));
            placement.loops.insert(placement.loops.begin(), {extent, in * step, out});
            if (step < 0) placement.offset += (extent - 1) * in;
            in *= extent * std::abs(step);
            out *= extent + (between(random, 0, 2) == 0 ? 1 : 0);
            extents[axis] = extent;
        }
        const Bytes data = sampleData(0, in, random);
        Bytes expected(out, kUntouched);
        Coordinates at(extents.size());
        do {
            const std::byte* from = data.data() + placement.offset;
            std::byte* to = expected.data();
            for (std::size_t axis = 0; axis < at.size(); ++axis) {
                from += static_cast<std::int64_t>(at[axis]) * placement.loops[axis].in;
                to += static_cast<std::int64_t>(at[axis]) * placement.loops[axis].out;
            }
            std::copy_n(from, size, to);
            if (placement.isBigEndian) std::reverse(to, to + size);
        } while (advance(at, extents));

        const device::Memory stored = toDevice(data);
        const device::Memory target = toDevice(Bytes(out, kUntouched));
        placement.target = target.data();
        const decode::Chunk chunk{stored.data(), data.size(), data.size(), {}, 0, {placement}};
        EXPECT_TRUE(run({&chunk, 1}).empty());
        ASSERT_TRUE(fromDevice(target, out) == expected) << "Trial " << trial;
    }
}

} // namespace
} // namespace h5prism::test
