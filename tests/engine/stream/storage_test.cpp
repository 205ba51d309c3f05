// The ways in which libhdf5 misleads a reader that goes to the bytes itself.

#include "engine/core/file_descriptor.hpp"
#include "engine/hdf5/file/file.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/tile_reader.hpp"
#include "engine/stream/traverse.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/reference_sums.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <fcntl.h>
#include <fstream>
#include <numeric>

namespace h5prism::test {
namespace {

using stream::Array;
using testing::Each;
using testing::ElementsAre;

template <class T>
std::vector<T> valuesOf(const Array& array) {
    std::vector<T> values(elementCount(array.extents()), 99);
    readInto(array, {TensorDescriptor::rowMajor(kDTypeOf<T>, array.extents()), values.data()}, {});
    return values;
}

std::vector<std::int32_t> counting(std::size_t count) {
    std::vector<std::int32_t> values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

Id gzipped(const Extents& chunk) {
    const hid_t creation = H5Pcopy(chunked(chunk));
    ok(H5Pset_deflate(creation, 1));
    return creation;
}

class Storage : public testing::Test {
protected:
    [[nodiscard]] Id createLatest(hid_t creation = H5P_DEFAULT) const {
        const Id access = H5Pcreate(H5P_FILE_ACCESS);
        ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
        return createFile(file, creation, access);
    }
    void writeGrowable(const std::array<hsize_t, 2>& extents, const std::array<hsize_t, 2>& limits,
                       hid_t creation) const {
        const Id dataset = H5Dcreate2(createLatest(), "x", H5T_NATIVE_INT32,
                                      Id(H5Screate_simple(2, extents.data(), limits.data())), H5P_DEFAULT,
                                      creation, H5P_DEFAULT);
        ok(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                    counting(extents[0] * extents[1]).data()));
    }
    [[nodiscard]] Array open(const std::string& path) const { return Array::open({file, path}); }

    TempFolder folder;
    std::string file = folder / "data.h5";
};

TEST_F(Storage, ChunksAreFoundWhicheverAxesCanGrow) {
    for (const std::array<hsize_t, 2> limits : {std::array<hsize_t, 2>{9, H5S_UNLIMITED},
                                                {H5S_UNLIMITED, 30},
                                                {H5S_UNLIMITED, H5S_UNLIMITED},
                                                {20, 40}}) {
        writeGrowable({7, 11}, limits, gzipped({2, 3}));
        EXPECT_EQ(valuesOf<std::int32_t>(open("/x")), counting(77));
        writeGrowable({7, 11}, limits, chunked({2, 3}));
        EXPECT_EQ(valuesOf<std::int32_t>(open("/x")), counting(77));
    }
}

TEST_F(Storage, UnwrittenChunksAreKnownWhenOnlyTheLastAxisCanGrow) {
    writeGrowable({4, 3}, {4, H5S_UNLIMITED}, chunked({2, 3}));
    const std::array<hsize_t, 2> grown{4, 30};
    ok(H5Dset_extent(Id(H5Dopen2(Id(H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)), "x", H5P_DEFAULT)),
                     grown.data()));
    EXPECT_TRUE(stream::isUnwritten(open("/x"), {{0, 3}, {4, 27}}));
    EXPECT_THAT(valuesOf<std::int32_t>(open("/x[:, 2:4]")), ElementsAre(2, 0, 5, 0, 8, 0, 11, 0));
}

TEST_F(Storage, AChunkMayBeLargerThanItsDataset) {
    writeGrowable({3, 5}, {H5S_UNLIMITED, H5S_UNLIMITED}, gzipped({300, 500}));
    EXPECT_EQ(valuesOf<std::int32_t>(open("/x")), counting(15));
}

TEST_F(Storage, EdgeChunksMayBeUnfilteredWithoutSayingSo) {
    const Id creation = gzipped({4, 4});
    ok(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
    writeGrowable({9, 12}, {9, 12}, creation);
    EXPECT_EQ(valuesOf<std::int32_t>(open("/x")), counting(108));
}

TEST_F(Storage, AUserBlockMovesNothing) {
    {
        const Id creation = H5Pcreate(H5P_FILE_CREATE);
        ok(H5Pset_userblock(creation, 4096));
        const Id h5 = createFile(file, creation);
        writeDataset(h5, "contiguous", {50}, counting(50));
        writeDataset(h5, "chunked", {50}, counting(50), chunked({8}));
        writeDataset(h5, "gzip", {50}, counting(50), gzipped({8}));
        writeDataset(h5, "unwritten", H5T_NATIVE_INT32, {5000}, nullptr);
    }
    for (const char* path : {"/contiguous", "/chunked", "/gzip"})
        EXPECT_EQ(valuesOf<std::int32_t>(open(path)), counting(50)) << path;
    EXPECT_THAT(valuesOf<std::int32_t>(open("/unwritten")), Each(0));
}

TEST_F(Storage, UnwrittenChunksAreTheFillValueOrZeroIfThereIsNone) {
    for (const H5D_fill_time_t time : {H5D_FILL_TIME_IFSET, H5D_FILL_TIME_NEVER}) {
        const Id creation = chunked({2});
        const std::int32_t seven = 7;
        ok(H5Pset_fill_value(creation, H5T_NATIVE_INT32, &seven));
        ok(H5Pset_fill_time(creation, time));
        writeDataset(createFile(file), "x", H5T_STD_I32BE, {5}, nullptr, creation);
        EXPECT_THAT(valuesOf<std::int32_t>(open("/x")), Each(time == H5D_FILL_TIME_NEVER ? 0 : 7));
        EXPECT_EQ(valuesOf<std::int32_t>(stream::viaLibhdf5(open("/x"))), valuesOf<std::int32_t>(open("/x")));
    }
}

TEST_F(Storage, AWrongChecksumNamesItsChunk) {
    const Id creation = chunked({100});
    ok(H5Pset_fletcher32(creation));
    writeDataset(createFile(file), "x", {300}, counting(300), creation);
    std::fstream bytes(file, std::ios::in | std::ios::out | std::ios::binary);
    const std::string content(std::istreambuf_iterator<char>(bytes), {});
    bytes.seekp(static_cast<std::streamoff>(content.find(std::string("\x96\0\0\0\x97\0\0\0", 8))))
        .put('\x95')
        .flush();
    EXPECT_TRUE(
        failsWith(Status::Damaged, "chunk at [100]", [&] { return valuesOf<std::int32_t>(open("/x")); }));
    EXPECT_EQ(valuesOf<std::int32_t>(open("/x[:100]")), counting(100));
}

TEST_F(Storage, AChunkThatTheIndexHasLostIsNotTakenForUnwritten) {
    writeDataset(createFile(file), "x", {0x3000}, counting(0x3000), chunked({0x1000}));
    std::fstream bytes(file, std::ios::in | std::ios::out | std::ios::binary);
    const std::string content(std::istreambuf_iterator<char>(bytes), {});
    // A key of the B-tree: the stored size, the filter mask, and the origin, which becomes 0.
    const std::size_t key = content.find(std::string("\0\x40\0\0\0\0\0\0\0\x10\0\0", 12));
    bytes.seekp(static_cast<std::streamoff>(key + 9)).put('\0').flush();
    EXPECT_TRUE(
        failsWith(Status::Damaged, "chunk index", [&] { return valuesOf<std::int32_t>(open("/x")); }));
}

TEST_F(Storage, SmallChunksThatAreReadTogetherEachGoToTheirPlace) {
    const Extents extents{23, 31, 37};
    const std::vector<std::int32_t> values = counting(elementCount(extents));
    const ConstTensor whole{TensorDescriptor::rowMajor(DType::Int32, extents), values.data()};
    std::mt19937_64 random(2);
    for (int trial = 0; trial < 8; ++trial) {
        const Extents chunk{1 + random() % 5, 3 + random() % 5, 3 + random() % 9};
        writeDataset(createFile(file), "x", extents, values,
                     trial % 2 == 0 ? chunked(chunk) : gzipped(chunk));
        for (int slice = 0; slice < 20; ++slice) {
            const Selection selection = slice == 0 ? selectAll(extents) : randomSelection(random, extents);
            const Array array = open("/x").sliced(selection);
            const std::vector<std::int32_t> read = valuesOf<std::int32_t>(array);
            ASSERT_TRUE(
                isReductionOf({TensorDescriptor::rowMajor(DType::Int32, array.extents()), read.data()},
                              whole.sliced(selection), {}, ReduceOp::Max, false))
                << formatSlice(selection, extents);
        }
    }
}

TEST_F(Storage, NoChunkIsCutByTheGrainOfASliceWithAStep) {
    constexpr std::uint64_t kChunk = 100'000;
    writeDataset(createFile(file), "x", H5T_NATIVE_INT32, {60 * kChunk}, nullptr, gzipped({kChunk}));
    for (const char* slice : {"/x[7::3]", "/x[99999::7]", "/x[::-6]", "/x[5::4]"}) {
        const Array array = open(slice);
        const Tiling grain = array.chunks();
        EXPECT_GT(grain.size(), 5);
        for (std::uint64_t box = 1; box < grain.size(); ++box) {
            const std::uint64_t first = grain[box].origin[0];
            EXPECT_NE(array.selection()[0].at(first) / kChunk, array.selection()[0].at(first - 1) / kChunk)
                << slice;
        }
    }
}

TEST_F(Storage, AThinSliceOfALargeDatasetHasTilesForManyCores) {
    {
        const Id h5 = createFile(file);
        writeDataset(h5, "contiguous", H5T_NATIVE_INT32, {300, 200, 900}, nullptr);
        writeDataset(h5, "gzip", H5T_NATIVE_INT32, {300, 200, 900}, nullptr, gzipped({30, 20, 450}));
    }
    EXPECT_GE(open("/contiguous[:, :, 5]").tiles().size(), 32);
    EXPECT_GE(open("/gzip[:, :, 5]").tiles().size(), 32);
    EXPECT_EQ(open("/contiguous[5]").tiles().size(), 3);
}

TEST_F(Storage, AFileThatIsNotInMemoryReadsTheSame) {
    const std::vector<std::int32_t> values = counting(9'000'000);
    writeDataset(createFile(file), "x", {values.size()}, values);
    const FileDescriptor descriptor(::open(file.c_str(), O_RDONLY));
    ASSERT_EQ(fdatasync(descriptor.get()), 0);
    ASSERT_EQ(posix_fadvise(descriptor.get(), 0, 0, POSIX_FADV_DONTNEED), 0);
    EXPECT_TRUE(valuesOf<std::int32_t>(open("/x")) == values);
}

TEST_F(Storage, AnArrayFieldOfAPaddedStructGivesFurtherAxes) {
    struct Record {
        char tag;
        std::int32_t values[3];
    };
    const Id type = H5Tcreate(H5T_COMPOUND, sizeof(Record));
    const hsize_t three = 3;
    ok(H5Tinsert(type, "values", offsetof(Record, values),
                 Id(H5Tarray_create2(H5T_NATIVE_INT32, 1, &three))));
    ok(H5Tinsert(type, "tag", 0, H5T_NATIVE_CHAR));
    const std::array<Record, 3> records{{{'a', {1, 2, 3}}, {'b', {4, 5, 6}}, {'c', {7, 8, 9}}}};
    {
        const Id h5 = createFile(file);
        writeDataset(h5, "contiguous", type, {3}, records.data());
        writeDataset(h5, "gzip", type, {3}, records.data(), gzipped({2}));
    }
    for (const std::string path : {"/contiguous", "/gzip"}) {
        EXPECT_THAT(valuesOf<std::int32_t>(open(path + "/values[::-2, 1:]")), ElementsAre(8, 9, 2, 3))
            << path;
    }
}

TEST_F(Storage, SlicesAcrossMemoryReadTheSameWithAndWithoutTheCache) {
    const Extents extents{70, 90, 301};
    const std::vector<std::int32_t> values = counting(elementCount(extents));
    {
        const Id h5 = createFile(file);
        writeDataset(h5, "contiguous", extents, values);
        writeDataset(h5, "large chunks", extents, values, chunked({50, 64, 200}));
    }
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 60; ++trial) {
        Selection selection = randomSelection(random, extents);
        if (trial % 2 == 0) selection[2] = Range::index(random() % extents[2]);
        const ConstTensor expected =
            ConstTensor{TensorDescriptor::rowMajor(DType::Int32, extents), values.data()}.sliced(selection);
        const Job job{{.keepResident = trial % 4 == 0}};
        stream::TileReader reader(open(trial % 3 == 0 ? "/large chunks" : "/contiguous").sliced(selection),
                                  job);
        ASSERT_TRUE(
            isReductionOf(reader.read(wholeBox(expected.extents())), expected, {}, ReduceOp::Max, false))
            << formatSlice(selection, extents);
    }
}

TEST_F(Storage, DecodedChunksStayResident) {
    writeDataset(createFile(file), "x", {300}, counting(300), gzipped({100}));
    const Array array = open("/x");
    const Job job;
    const auto address = [&] { return stream::TileReader(array, job).view({{100}, {100}}).data; };
    const void* const first = address();
    const HostBytes inTheWay(400);
    EXPECT_EQ(address(), first);
    EXPECT_EQ(*static_cast<const std::int32_t*>(first), 100);
}

TEST_F(Storage, UnsignedBytesAndTheirFillValueFollowNetcdf) {
    {
        const Id h5 = createFile(file);
        const std::int8_t fill = -1;
        const Id text = H5Tcopy(H5T_C_S1);
        ok(H5Tset_size(text, 5));
        writeDataset<std::int8_t>(h5, "x", {3}, {5, -1, -2});
        writeAttribute(h5, "x", "_Unsigned", text, {}, "true");
        writeAttribute(h5, "x", "_FillValue", H5T_NATIVE_INT8, {}, &fill);
    }
    EXPECT_THAT(valuesOf<float>(open("/x")), ElementsAre(5, testing::IsNan(), 254));
}

} // namespace
} // namespace h5prism::test
