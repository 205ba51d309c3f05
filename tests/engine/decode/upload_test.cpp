// Datasets from their files to a device that decodes them, against what libhdf5 reads and the CPU unpacks.

#include "engine/core/engine.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/device/copy.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/gpu_shelf.hpp"
#include "engine/stream/read_load.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/tile_reader.hpp"
#include "engine/stream/upload.hpp"
#include "tests/engine/decode/emulator.hpp"
#include "tests/engine/decode/encoders.hpp"
#include "tests/support/detector_run.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/reference_sums.hpp"
#include "tests/support/temp_folder.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace h5prism::test {
namespace {

using stream::Array;
using stream::MissingAs;

/// A sound gzip stream that only the CPU accepts.
Bytes withEmptyBlocks(const Bytes& intact) {
    Bytes odd = intact;
    constexpr std::array kEmptyBlock{std::byte{0}, std::byte{0}, std::byte{0}, std::byte{255},
                                     std::byte{255}};
    for (int block = 0; block < 1100; ++block)
        odd.insert(odd.begin() + 2, kEmptyBlock.begin(), kEmptyBlock.end());
    return odd;
}

class Upload : public OnEachDevice {
protected:
    void TearDown() override { stream::releaseResident(); }

    /// The values, and the flags of missing ones, must have the bits that the CPU gives them.
    static stream::Uploaded expectSameAsCpu(const Array& array, const Job& job = {},
                                            bool keepsStored = false) {
        device::OwnedTensor target(GetParam(), array.dtype(), array.extents());
        stream::Uploaded uploaded =
            stream::upload(array, target.view(), job, {keepsStored, launcherFor(GetParam())});
        const Job plain;
        stream::TileReader reader(stream::viaLibhdf5(array), plain);
        HostTensor expected(array.dtype(), array.extents());
        reader.readInto(wholeBox(array.extents()), expected.view());
        const HostTensor actual = device::copyToHost(target.view());
        const auto differing =
            std::ranges::mismatch(actual.bytes(), expected.bytes()).in1 - actual.bytes().begin();
        EXPECT_EQ(differing, std::ssize(actual.bytes()))
            << array.name() << " as " << dtypeName(array.dtype());
        const auto flagsOf = [&](const std::optional<ConstTensor>& flags) {
            Bytes bytes(elementCount(array.extents()));
            if (flags) std::ranges::copy(device::copyToHost(*flags).bytes(), bytes.begin());
            return bytes;
        };
        EXPECT_TRUE(
            flagsOf(reader.missing()) ==
            flagsOf(uploaded.missing ? std::optional(std::as_const(*uploaded.missing).view()) : std::nullopt))
            << array.name();
        return uploaded;
    }

    static void expectAllFromGpu(const Array& array, const Job& job = {}) {
        EXPECT_EQ(expectSameAsCpu(array, job).valuesFromCpu, 0) << array.name();
    }

    /// All of it and some slices, in each way that missing values can be presented.
    void expectEveryForm(const Array& whole) {
        const std::vector<Array> forms{
            whole,
            whole.withExactIntegers(),
            stream::withNeutral(whole, MissingAs::Zero),
            stream::withNeutral(whole, MissingAs::Lowest),
            whole.withPart(ComplexPart::Real),
            stream::withNeutral(whole.withPart(ComplexPart::Abs), MissingAs::Highest)};
        for (const Array& form : forms) {
            expectAllFromGpu(form);
            expectAllFromGpu(form.sliced(randomSelection(random, whole.extents())));
        }
    }

    [[nodiscard]] std::string newFile() { return folder / (std::to_string(++files) + ".h5"); }

    /// With libhdf5's own filters, in any usual order.
    [[nodiscard]] Id anyChunks(const Extents& extents) {
        Extents chunk = extents;
        for (std::uint64_t& side : chunk) side = divideUp(side, between(random, 1, 3));
        const hid_t creation = H5Pcopy(chunked(chunk));
        const std::size_t checksum = between(random, 0, 3);
        if (checksum == 0) ok(H5Pset_fletcher32(creation));
        if (between(random, 0, 1) == 0) ok(H5Pset_shuffle(creation));
        ok(H5Pset_deflate(creation, 1));
        if (checksum == 1) ok(H5Pset_fletcher32(creation));
        if (between(random, 0, 3) == 0) ok(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
        return creation;
    }

    /// Rows of bytes, one a chunk, as they are given. An empty one is not written.
    Array writeChunks(const hdf5::FilterStep& filter, std::uint64_t chunkBytes,
                      const std::vector<Bytes>& stored) {
        const std::string file = newFile();
        {
            const Id h5 = createFile(file);
            const Id creation = chunked({1, chunkBytes});
            const std::uint8_t fill = 9;
            ok(H5Pset_fill_value(creation, H5T_NATIVE_UINT8, &fill));
            ok(H5Pset_filter(creation, filter.id, H5Z_FLAG_OPTIONAL, filter.parameters.size(),
                             filter.parameters.data()));
            writeDataset(h5, "x", H5T_NATIVE_UINT8, {stored.size(), chunkBytes}, nullptr, creation);
            const Id dataset = H5Dopen2(h5, "x", H5P_DEFAULT);
            for (std::array<hsize_t, 2> origin{}; const Bytes& bytes : stored) {
                if (!bytes.empty())
                    ok(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, origin.data(), bytes.size(), bytes.data()));
                ++origin[0];
            }
        }
        return Array::open({file, "/x"});
    }

    /// Sparse counts, which shrink to a tenth or less.
    Array writeCounts(std::size_t chunks, std::uint64_t chunkBytes) {
        std::vector<Bytes> stored(chunks);
        for (std::size_t i = 0; i < chunks; ++i)
            stored[i] = i < 7 ? lz4Framed(sampleData(1, chunkBytes, random), 8192, 0) : stored[i - 7];
        return writeChunks({hdf5::kLz4Filter, {8192}}, chunkBytes, stored);
    }

    TempFolder folder;
    Random random{7};
    int files = 0;
};

H5PRISM_ON_EACH_DEVICE(Upload);

TEST_P(Upload, DecodesAnySliceOfAnyTypeAndByteOrder) {
    for (const DType dtype : allDTypes()) {
        for (const H5T_order_t order : {H5T_ORDER_LE, H5T_ORDER_BE}) {
            if (dtype == DType::Bit) continue;
            const Extents extents = randomExtents(random, between(random, 1, 4), 1500);
            const std::string file = newFile();
            writeDataset(createFile(file), "x", makeType(dtype, order), extents,
                         randomElements(random, dtype, elementCount(extents)).data(), anyChunks(extents));
            const Array array = Array::open({file, "/x"});
            expectAllFromGpu(array);
            expectAllFromGpu(array.sliced(randomSelection(random, extents)));
        }
    }
}

TEST_P(Upload, TakesFieldsOutOfPackedStructs) {
    const Id backwards = H5Tcreate(H5T_COMPOUND, 9);
    ok(H5Tinsert(backwards, "im", 0, H5T_IEEE_F32BE));
    ok(H5Tinsert(backwards, "re", 5, H5T_IEEE_F32BE));
    const std::array<hsize_t, 2> sides{2, 3};
    const Id type = H5Tcreate(H5T_COMPOUND, 30);
    ok(H5Tinsert(type, "tag", 0, H5T_STD_U8LE));
    ok(H5Tinsert(type, "time", 1, H5T_STD_I64BE));
    ok(H5Tinsert(type, "wave", 9, backwards));
    ok(H5Tinsert(type, "grid", 18, Id(H5Tarray_create2(H5T_STD_I16LE, 2, sides.data()))));
    const std::string file = newFile();
    writeDataset(createFile(file), "x", type, {20, 13}, sampleData(4, 20 * 13 * 30, random).data(),
                 anyChunks({20, 13}));
    for (const char* const field : {"tag", "time", "wave", "wave/im", "grid", "grid[::-3, 5, :, 1:]"})
        expectAllFromGpu(Array::open({file, std::string("/x/") + field}));
}

TEST_P(Upload, UnpacksAsTheCpuDoes) {
    for (const DType dtype : allDTypes()) {
        if (dtype == DType::Bit || isComplex(dtype)) continue;
        for (unsigned declared = 1; declared < 4; ++declared) {
            const Extents extents{7, 43};
            Bytes stored = randomElements(random, dtype, elementCount(extents), 0.05);
            const std::size_t size = byteSize(dtype);
            // All bits set is a NaN that is not the usual one.
            std::fill_n(stored.begin(), size, std::byte{255});
            for (std::size_t i = 10; i < 300; i += 17)
                std::memcpy(&stored[i * size], &stored[5 * size], size);
            const std::string file = newFile();
            {
                const Id h5 = createFile(file);
                const Id type = makeType(dtype, declared == 3 ? H5T_ORDER_BE : H5T_ORDER_LE);
                writeDataset(h5, "x", type, extents, stored.data(), anyChunks(extents));
                const auto declare = [&](const char* name, double value) {
                    const auto single = static_cast<float>(value);
                    if (files % 2 == 0) writeAttribute(h5, "x", name, H5T_NATIVE_DOUBLE, {}, &value);
                    else writeAttribute(h5, "x", name, H5T_NATIVE_FLOAT, {}, &single);
                };
                if ((declared & 1) != 0) {
                    declare("scale_factor", 0.0137);
                    declare("add_offset", -273.15);
                }
                if ((declared & 2) != 0) {
                    writeAttribute(h5, "x", "_FillValue", type, {}, &stored[5 * size]);
                    writeAttribute(h5, "x", files % 3 == 0 ? "valid_min" : "valid_max", type, {},
                                   &stored[7 * size]);
                }
            }
            expectEveryForm(Array::open({file, "/x"}));
        }
    }
}

TEST_P(Upload, AppliesADetectorsMaskAndLimit) {
    const std::string file = newFile();
    using Run = DetectorRun<std::uint16_t>;
    const Run run(file, {5, 9, 21}, 3);
    {
        const Id h5 = H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
        ok(H5Ldelete(h5, Run::kPath, H5P_DEFAULT));
        writeDataset(h5, Run::kPath, run.extents, run.counts, anyChunks(run.extents));
    }
    const Array frames = Array::open({file, Run::kPath});
    ASSERT_TRUE(stream::fixedMaskOf(frames, {}));
    for (int trial = 0; trial < 3; ++trial) expectEveryForm(frames);
}

TEST_P(Upload, ScalesEachChannelByItsOwnFactor) {
    const std::string file = newFile();
    {
        const Id h5 = createFile(file);
        const Extents extents{11, 3, 5};
        writeDataset(h5, "s/data", H5T_NATIVE_INT16, extents, sampleData(0, 330, random).data(),
                     anyChunks(extents));
        writeDataset(h5, "s/channel_conversion", {3}, std::vector{0.1, 7.0, 1e-3});
        writeText(h5, "s", "neurodata_type", "ElectricalSeries");
    }
    const Array series = Array::open({file, "/s/data"});
    ASSERT_EQ(series.dtype(), DType::Float64);
    for (int trial = 0; trial < 3; ++trial) expectEveryForm(series);
}

TEST_P(Upload, SendsUnfilteredNumbersThatNeedWork) {
    const std::string file = newFile();
    {
        const Id h5 = createFile(file);
        const Bytes data = sampleData(0, 4 * 300 * 200, random);
        writeDataset(h5, "swapped", H5T_STD_I32BE, {300, 200}, data.data());
        writeDataset(h5, "chunked", H5T_STD_I32LE, {300, 200}, data.data(), chunked({64, 32}));
    }
    for (const char* const path : {"/swapped", "/swapped[250:20:-1, 10:]", "/chunked", "/chunked[7:, ::-1]"})
        expectAllFromGpu(Array::open({file, path}));
    expectSameAsCpu(Array::open({file, "/swapped[:, 3:5]"}));
}

TEST_P(Upload, FillsUnwrittenChunksAndSplitsLargeOnes) {
    const Bytes large = withFletcher32(sampleData(0, 5'000'003, random));
    expectAllFromGpu(writeChunks({hdf5::kFletcher32Filter}, large.size() - 4, {large}));
    const Bytes small = deflated(sampleData(2, 999, random), {});
    expectAllFromGpu(writeChunks({hdf5::kDeflateFilter, {6}}, 999, {{}, small, {}, {}, small, {}}));
}

TEST_P(Upload, DecodesTheSourcesOfAVirtualDataset) {
    // Three writers take turns. With a fourth place in each turn, there are gaps; with two, the last writer
    // wins.
    for (const hsize_t turn : {3, 4, 2}) {
        const Id mappings = H5Pcreate(H5P_DATASET_CREATE);
        const std::int16_t fill = -7;
        ok(H5Pset_fill_value(mappings, H5T_NATIVE_INT16, &fill));
        const Extents part{6, 40};
        const Extents whole{6 * turn + 2, 40};
        for (hsize_t writer = 0; writer < 3; ++writer) {
            const std::string source = newFile();
            writeDataset(createFile(source), "x", H5T_NATIVE_INT16, part, sampleData(0, 480, random).data(),
                         writer == 1 ? H5P_DEFAULT : hid_t{anyChunks(part)});
            const Id region = makeSpace(whole);
            const std::array<hsize_t, 2> start{writer, 0};
            const std::array<hsize_t, 2> stride{turn, 1};
            const std::array<hsize_t, 2> count{6, 40};
            ok(H5Sselect_hyperslab(region, H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                                   nullptr));
            ok(H5Pset_virtual(mappings, region, source.c_str(), "/x", makeSpace(part)));
        }
        const std::string file = newFile();
        writeDataset(createFile(file), "x", H5T_NATIVE_INT16, whole, nullptr, mappings);
        const Array array = Array::open({file, "/x"});
        EXPECT_EQ(expectSameAsCpu(array).valuesFromCpu == 0, turn != 2);
        for (int trial = 0; trial < 10; ++trial)
            expectSameAsCpu(array.sliced(randomSelection(random, whole)));
    }
}

TEST_P(Upload, DecodesTheFilesOfAJoinWhetherOrNotTheyArePackedAlike) {
    for (const bool areAlike : {true, false}) {
        std::string parts;
        for (int part = 0; part < 3; ++part) {
            // Odd sizes put the later parts at addresses that are not aligned.
            const Extents extents{5, 7, 9};
            const std::string file = newFile();
            const Id h5 = createFile(file);
            std::vector<std::int16_t> values(elementCount(extents));
            for (std::int16_t& value : values) value = static_cast<std::int16_t>(between(random, 0, 9));
            writeDataset(h5, "x", extents, values, anyChunks(extents));
            const std::int16_t fill = areAlike ? 3 : static_cast<std::int16_t>(part);
            const float scale = areAlike ? 0.5F : 0.3F + static_cast<float>(part);
            writeAttribute(h5, "x", "_FillValue", H5T_NATIVE_INT16, {}, &fill);
            writeAttribute(h5, "x", "scale_factor", H5T_NATIVE_FLOAT, {}, &scale);
            parts += "{" + file + "::/x}, ";
        }
        const Array joined = Array::open("=concat(" + parts + "axis=0)");
        const Array stacked = Array::open("=stack(" + parts + "axis=0)");
        for (const Array& array : {joined, stacked}) {
            expectAllFromGpu(array);
            expectAllFromGpu(stream::withNeutral(array, MissingAs::Zero));
            for (int trial = 0; trial < 10; ++trial)
                expectSameAsCpu(array.sliced(randomSelection(random, array.extents())));
        }
        if (areAlike) expectEveryForm(Array::open("=concat(" + parts + "axis=1)"));
        else expectSameAsCpu(Array::open("=stack(" + parts + "axis=-1)").withPart(ComplexPart::Abs));
    }
}

TEST_P(Upload, KeepsTheChunksOfEachJoinedFileAndLeavesARejectedOneToTheCpu) {
    const Bytes intact = deflated(sampleData(2, 500, random), {});
    const auto join = [&](const Bytes& last) {
        const auto part = [&](const Bytes& second) {
            return "{" + writeChunks({hdf5::kDeflateFilter, {6}}, 500, {intact, second}).name() + "}";
        };
        return Array::open("=stack(" + part(intact) + ", " + part(last) + ", axis=1)");
    };
    const Array sound = join(deflated(sampleData(1, 500, random), {}));
    EXPECT_GT(expectSameAsCpu(sound, {}, true).storedBytes, 0);
    EXPECT_EQ(expectSameAsCpu(sound).storedBytes, 0);
    EXPECT_EQ(expectSameAsCpu(join(withEmptyBlocks(intact))).valuesFromCpu, 1000);
}

TEST_P(Upload, TalliesWhatItKeepsOfAJoinFromTileToTile) {
    const Array first = writeCounts(4, 30'000);
    const Array join = Array::open("=stack({" + first.name() + "}, {" + writeCounts(4, 30'000).name() + "})");
    stream::ShelfTally tally;
    std::uint64_t before = 0;
    for (const char* const slice : {"0", "1, :2", "1"}) {
        const Array tile = join.sliced(slice);
        device::OwnedTensor target(GetParam(), tile.dtype(), tile.extents());
        stream::upload(tile, target.view(), {}, {true, launcherFor(GetParam()), nullptr, &tally});
        const std::uint64_t kept = stream::GpuShelf::bytesOf(join, GetParam());
        EXPECT_GT(kept, std::exchange(before, kept)) << slice;
        EXPECT_EQ(tally.bytesOf(tile, GetParam()), kept) << slice;
    }
}

TEST_P(Upload, LeavesARejectedChunkToTheCpu) {
    const Bytes intact = deflated(sampleData(2, 500, random), {});
    EXPECT_NE(expectSameAsCpu(
                  writeChunks({hdf5::kDeflateFilter, {6}}, 500, {intact, withEmptyBlocks(intact), intact}))
                  .valuesFromCpu,
              0);

    Bytes damaged = intact;
    damaged.back() ^= std::byte{1};
    const Array array = writeChunks({hdf5::kDeflateFilter, {6}}, 500, {intact, intact, damaged});
    EXPECT_TRUE(failsWith(Status::Damaged, "the chunk at [2, 0]", [&] { return expectSameAsCpu(array); }));
    expectAllFromGpu(array.sliced(parseSlice(":2", array.extents())));
}

TEST_P(Upload, DecodesInManyBatchesWithinASmallBudget) {
    const Array array = writeCounts(60, 50'000);
    const std::uint64_t reserved = engine().reserved(GetParam());
    expectAllFromGpu(array, {{.memory = 600'000}});
    EXPECT_EQ(expectSameAsCpu(array, {{.memory = 20'000}}).valuesFromCpu, 60 * 50'000);
    EXPECT_EQ(engine().reserved(GetParam()), reserved);
}

TEST_P(Upload, SendsNoChunkAgainThatItHasKept) {
    const Array array = writeCounts(20, 30'000);
    const Array half = array.sliced(parseSlice("::2", array.extents()));
    const std::uint64_t all = expectSameAsCpu(array).storedBytes;
    const std::uint64_t first = expectSameAsCpu(half, {}, true).storedBytes;
    EXPECT_GT(first, 0);
    EXPECT_EQ(expectSameAsCpu(array, {}, true).storedBytes, all - first);
    EXPECT_EQ(expectSameAsCpu(array.sliced(parseSlice("3:, 100:", array.extents()))).storedBytes, 0);
    stream::releaseResident();
    EXPECT_EQ(expectSameAsCpu(array).storedBytes, all);
}

TEST_P(Upload, SumsSeveralTimesItsMemoryFromStoredChunks) {
    if (!GetParam().isGpu()) GTEST_SKIP() << "Only a real GPU sums";
    const Array array = writeCounts(400, 1U << 20);
    const datasets::SumOptions options{.axisSets = {{0}, {1}}, .repeated = true};
    const datasets::Sums expected = datasets::sum(array, options, {{.device = Device::cpu()}});
    for (int request = 0; request < 2; ++request) {
        const datasets::Sums sums =
            datasets::sum(array, options, {{.device = GetParam(), .memory = 100U << 20}});
        for (std::size_t i = 0; i < 2; ++i)
            EXPECT_TRUE(std::ranges::equal(sums.results[i].bytes(), expected.results[i].bytes()));
    }
    device::OwnedTensor whole(GetParam(), array.dtype(), array.extents());
    const stream::Uploaded again = stream::upload(array, whole.view(), {});
    EXPECT_EQ(again.storedBytes, 0);
    EXPECT_EQ(again.valuesFromCpu, 0);
}

// H5PRISM_CORPUS names a folder of real files. The emulator takes only the first chunk of each dataset.
TEST_P(Upload, GivesTheCpusBytesForEveryFileOfTheCorpus) {
    const char* const root = std::getenv("H5PRISM_CORPUS");
    if (root == nullptr) GTEST_SKIP() << "H5PRISM_CORPUS is not set";
    std::ifstream listing(std::string(root) + "/expected.jsonl");
    std::size_t decoded = 0;
    for (std::string line; std::getline(listing, line);) {
        const auto member = [&](const std::string& name) {
            const std::size_t start = line.find('"' + name + "\": \"") + name.size() + 5;
            return line.substr(start, line.find('"', start) - start);
        };
        if (line.find("\"sum\"") == std::string::npos) continue;
        std::optional<Array> array;
        try {
            array = Array::open({root + ('/' + member("file")), member("path")});
        } catch (const Error&) {
            continue; // The tests of browsing see to it that each one opens that should.
        }
        const stream::ReadLoad load = stream::ReadLoad::of(*array);
        if (!load.gpuFilters || (!GetParam().isGpu() && load.chunkBytes > 256U << 10)) continue;
        const Tiling tiles = GetParam().isGpu() ? array->chunks().joinedInRows(1U << 27) : array->chunks();
        expectAllFromGpu(array->sliced(selectBox(tiles[0])));
        ++decoded;
    }
    EXPECT_GT(decoded, 0);
    RecordProperty("datasets", std::to_string(decoded));
}

} // namespace
} // namespace h5prism::test
