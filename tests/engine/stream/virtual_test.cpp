// Virtual datasets on the parallel path, against H5Dread.

#include "engine/datasets/sum.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/tile_reader.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/reference_sums.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace h5prism::test {
namespace {

using Cover = hdf5::VirtualMap::Cover;
using stream::Array;
using testing::ElementsAre;

constexpr std::int32_t kFill = -7;

struct SlabAxis {
    hsize_t start = 0;
    hsize_t count = 1;
    hsize_t stride = 1;
    hsize_t block = 1;

    [[nodiscard]] hsize_t end() const { return start + (count - 1) * stride + block; }
};
using Slab = std::vector<SlabAxis>;

Id spaceWith(const Extents& extents, const Slab& slab) {
    std::vector<hsize_t> sizes(extents.begin(), extents.end()), limits = sizes, start, count, stride, block;
    for (const SlabAxis& axis : slab) {
        if (axis.count == H5S_UNLIMITED) limits[start.size()] = H5S_UNLIMITED;
        start.push_back(axis.start);
        count.push_back(axis.count);
        stride.push_back(axis.stride);
        block.push_back(axis.block);
    }
    const hid_t space = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), limits.data());
    if (!slab.empty())
        ok(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                               block.data()));
    return space;
}

class Virtual : public testing::Test {
protected:
    Virtual() { restart(); }

    void restart() {
        mappings.emplace(H5Pcreate(H5P_DATASET_CREATE));
        ok(H5Pset_fill_value(*mappings, H5T_NATIVE_INT32, &kFill));
    }

    /// Counts on from the last source, so that no two values are alike.
    void writeSource(const std::string& name, const Extents& extents, const Extents& chunk = {},
                     bool gzip = true, hid_t type = H5T_NATIVE_INT32) {
        std::vector<std::int32_t> values(elementCount(extents));
        std::iota(values.begin(), values.end(), std::exchange(next, next + std::ssize(values)));
        const Id creation = chunk.empty() ? H5Pcreate(H5P_DATASET_CREATE) : H5Pcopy(chunked(chunk));
        if (!chunk.empty() && gzip) ok(H5Pset_deflate(creation, 1));
        const Id dataset = H5Dcreate2(createFile(folder / name), "x", type, makeSpace(extents), H5P_DEFAULT,
                                      creation, H5P_DEFAULT);
        ok(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    }

    void map(const Id& region, const std::string& name, const Id& taken) const {
        ok(H5Pset_virtual(*mappings, region, name.c_str(), "/x", taken));
    }

    Array create(const Id& space) const {
        std::ignore = Id(
            H5Dcreate2(createFile(file), "x", H5T_NATIVE_INT32, space, H5P_DEFAULT, *mappings, H5P_DEFAULT));
        return Array::open({file, "/x"});
    }

    static Cover coverOf(const Array& array) { return array.stored()->map->cover(array.selection()); }

    static std::vector<std::int32_t> valuesOf(const Array& array, bool keepResident = true) {
        std::vector<std::int32_t> values(elementCount(array.extents()), 99);
        const Job job{{.keepResident = keepResident}};
        stream::TileReader(array, job)
            .readInto(wholeBox(array.extents()),
                      {TensorDescriptor::rowMajor(DType::Int32, array.extents()), values.data()});
        return values;
    }

    void expectAsLibhdf5Reads(const Array& array, int slices) {
        const std::vector<std::int32_t> all = readDataset<std::int32_t>(file, "/x");
        ASSERT_EQ(valuesOf(array), all);
        const ConstTensor whole{TensorDescriptor::rowMajor(DType::Int32, array.extents()), all.data()};
        for (int slice = 0; slice < slices; ++slice) {
            const Selection selection = randomSelection(random, array.extents());
            const std::vector<std::int32_t> values = valuesOf(array.sliced(selection), slice % 2 == 0);
            const ConstTensor read{TensorDescriptor::rowMajor(DType::Int32, selectedExtents(selection)),
                                   values.data()};
            ASSERT_TRUE(isReductionOf(read, whole.sliced(selection), {}, ReduceOp::Max, false))
                << formatSlice(selection, array.extents());
        }
        const datasets::Sums sums = datasets::sum(array, {{{0}}});
        ASSERT_TRUE(isReductionOf(sums.results[0].view(), whole, {0}, ReduceOp::Sum, false));
    }

    TempFolder folder;
    std::string file = folder / "virtual.h5";
    std::optional<Id> mappings;
    std::mt19937_64 random{1};
    std::int32_t next = 0;
};

TEST_F(Virtual, RegularMappingsReadAsLibhdf5ReadsThem) {
    const auto upTo = [&](std::uint64_t most) { return random() % most + 1; };
    for (int trial = 0; trial < 36; ++trial) {
        SCOPED_TRACE(trial);
        restart();
        const std::size_t rank = upTo(3);
        Extents extents(rank, 45);
        extents[0] = 4 * 45; // Bands keep the mappings apart: where they overlap, libhdf5 may skip the fill.
        for (std::uint64_t source = upTo(4); source-- > 0;) {
            Slab region;
            Extents sizes;
            for (std::size_t axis = 0; axis < rank; ++axis) {
                const hsize_t block = upTo(2) == 1 ? 1 : upTo(4);
                region.push_back(
                    {(axis == 0 ? 45 * source : 0) + upTo(5) - 1, upTo(6), block + upTo(3) - 1, block});
                sizes.push_back(region.back().count * block);
            }
            if (rank > 1 && upTo(3) == 1) { // As when frames are laid out along a scan's two axes.
                sizes[1] *= sizes[0];
                sizes.erase(sizes.begin());
            }
            if (upTo(3) == 1)
                sizes.insert(sizes.begin() + static_cast<std::ptrdiff_t>(upTo(sizes.size())), 1);
            const bool takesAll = upTo(3) == 1;
            Slab taken;
            Extents stored = sizes, chunk;
            for (std::uint64_t& extent : stored) {
                if (!takesAll)
                    extent = taken.emplace_back(SlabAxis{upTo(3) - 1, extent, upTo(3)}).end() + upTo(2) - 1;
                chunk.push_back(upTo(extent));
            }
            const std::string name = std::to_string(source) + ".h5";
            writeSource(name, stored, upTo(3) == 1 ? Extents() : chunk, upTo(3) != 1);
            map(spaceWith(extents, region), name, spaceWith(stored, taken));
        }
        const Array array = create(makeSpace(extents));
        if (H5_VERSION_GE(1, 14, 0)) { // Before, too many chunks take too long to list.
            EXPECT_EQ(coverOf(array), Cover::Partly);
        }
        expectAsLibhdf5Reads(array, 12);
    }
}

TEST_F(Virtual, TheLaterOfTwoMappingsWins) {
    writeSource("a.h5", {4});
    writeSource("b.h5", {4});
    map(spaceWith({6}, {{2, 4}}), "a.h5", makeSpace({4}));
    map(spaceWith({6}, {{0, 4}}), "b.h5", makeSpace({4}));
    const Array array = create(makeSpace({6}));
    EXPECT_THAT(valuesOf(array), ElementsAre(4, 5, 6, 7, 2, 3));
    expectAsLibhdf5Reads(array, 5);
}

TEST_F(Virtual, UnlimitedMappingsTakeWhatTheirSourcesHaveSoFar) {
    for (const hsize_t writer : {0, 1}) {
        const std::string name = std::to_string(writer) + ".h5";
        writeSource(name, {7 - 3 * writer, 5}, {2, 5});
        map(spaceWith({0, 5}, {{2 * writer, H5S_UNLIMITED, 4, 2}, {0, 5}}), name,
            spaceWith({0, 5}, {{0, H5S_UNLIMITED}, {0, 5}}));
    }
    const Array array = create(spaceWith({0, 5}, {{0, H5S_UNLIMITED}, {0, 5}}));
    EXPECT_EQ(coverOf(array), Cover::Partly);
    expectAsLibhdf5Reads(array, 20);
}

TEST_F(Virtual, APatternFindsFilesThatAppearLater) {
    for (const char* name : {"part0.h5", "part1.h5"}) writeSource(name, {3, 4}, {1, 4});
    map(spaceWith({0, 4}, {{1, H5S_UNLIMITED, 4, 3}, {0, 4}}), "part%b.h5", makeSpace({3, 4}));
    const Array array = create(spaceWith({0, 4}, {{0, H5S_UNLIMITED}, {0, 4}}));
    EXPECT_EQ(coverOf(array), Cover::Partly);
    expectAsLibhdf5Reads(array, 20);

    writeSource("part2.h5", {3, 4});
    EXPECT_THAT(valuesOf(Array::open({file, "/x[-1]"})), ElementsAre(32, 33, 34, 35));
}

TEST_F(Virtual, WhatIsNotRegularIsLeftToLibhdf5) {
    writeSource("plain.h5", {2, 6});
    writeSource("other type.h5", {2, 6}, {}, false, H5T_STD_I16BE);
    writeSource("other shape.h5", {3, 4});
    writeSource("ragged.h5", {7});
    map(spaceWith({8, 6}, {{0, 2}, {0, 6}}), "plain.h5", makeSpace({2, 6}));
    map(spaceWith({8, 6}, {{2, 2}, {0, 6}}), "other type.h5", makeSpace({2, 6}));
    map(spaceWith({8, 6}, {{4, 2}, {0, 6}}), "other shape.h5", makeSpace({3, 4}));
    const Id ragged = spaceWith({8, 6}, {{6}, {0, 6}});
    const std::array<hsize_t, 2> corner{7, 2}, one{1, 1};
    ok(H5Sselect_hyperslab(ragged, H5S_SELECT_OR, corner.data(), nullptr, one.data(), nullptr));
    map(ragged, "ragged.h5", makeSpace({7}));
    const Array array = create(makeSpace({8, 6}));
    EXPECT_EQ(coverOf(Array::open({file, "/x[:2]"})), Cover::Whole);
    for (const char* slice : {"/x[2]", "/x[4]", "/x[7]"})
        EXPECT_EQ(coverOf(Array::open({file, slice})), Cover::Unknown) << slice;
    expectAsLibhdf5Reads(array, 30);
}

TEST_F(Virtual, WhatAShortSourceLacksIsMissingAndTheRestIsRead) {
    for (const Extents& chunk : {Extents(), Extents{1, 2}}) {
        restart();
        next = 0;
        writeSource("short.h5", {3, 2}, chunk);
        map(spaceWith({6, 2}, {{1, 5}, {0, 2}}), "short.h5", spaceWith({5, 2}, {{0, 5}, {0, 2}}));
        const Array array = create(makeSpace({6, 2}));
        EXPECT_THAT(valuesOf(Array::open({file, "/x[:4, 1]"})), ElementsAre(kFill, 1, 3, 5));
        EXPECT_TRUE(failsWith(Status::MissingSource, "its shape is 3 x 2", [&] { return valuesOf(array); }));
        EXPECT_TRUE(failsWith(Status::MissingSource, "short.h5",
                              [&] { return valuesOf(Array::open({file, "/x[4]"})); }));
    }
}

TEST_F(Virtual, ASourceOfAnotherSizeOrRankIsMissing) {
    writeSource("a.h5", {3, 4});
    map(spaceWith({3, 6}, {{0}, {0, 6}}), "a.h5", makeSpace({6}));
    map(spaceWith({3, 6}, {{1}, {0, 6}}), "a.h5", spaceWith({6}, {{0, 6}}));
    map(spaceWith({3, 6}, {{2}, {0, 6}}), "a.h5", spaceWith({3, 6}, {{1}, {0, 6}}));
    create(makeSpace({3, 6}));
    for (const char* slice : {"/x[0]", "/x[1]", "/x[2]"})
        EXPECT_TRUE(failsWith(Status::MissingSource, "3 x 4", [&] {
            return valuesOf(Array::open({file, slice}));
        })) << slice;
    EXPECT_THAT(valuesOf(Array::open({file, "/x[2, :4]"})), ElementsAre(4, 5, 6, 7));
}

TEST_F(Virtual, TheLastFileOfAPatternMayBeShort) {
    writeSource("part0.h5", {3});
    writeSource("part1.h5", {2});
    map(spaceWith({0}, {{0, H5S_UNLIMITED, 3, 3}}), "part%b.h5", spaceWith({3}, {{0, 3}}));
    const Array array = create(spaceWith({0}, {{0, H5S_UNLIMITED}}));
    EXPECT_THAT(valuesOf(Array::open({file, "/x[:5]"})), ElementsAre(0, 1, 2, 3, 4));
    EXPECT_TRUE(failsWith(Status::MissingSource, "part1.h5", [&] { return valuesOf(array); }));
}

TEST_F(Virtual, AGapBesideMappingsThatOverlapIsTheFillValue) {
    for (const hid_t type : {H5T_NATIVE_INT32, H5T_NATIVE_INT16}) {
        restart();
        next = 0;
        writeSource("a.h5", {4}, {}, false, type);
        map(spaceWith({7}, {{0, 4}}), "a.h5", makeSpace({4}));
        map(spaceWith({7}, {{1, 4}}), "a.h5", makeSpace({4}));
        EXPECT_THAT(valuesOf(create(makeSpace({7}))), ElementsAre(0, 0, 1, 2, 3, kFill, kFill));
    }
}

TEST_F(Virtual, RowsFoldedFromOneAxisAreReadAtOnce) {
    writeSource("flat.h5", {600});
    map(makeSpace({50, 3, 4}), "flat.h5", makeSpace({600}));
    const Array array = create(makeSpace({50, 3, 4}));
    const auto reads = [&](const char* slice, const Strides& strides) {
        int count = 0;
        array.stored()->map->forEachSourceRead(parseSlice(slice, array.extents()), strides,
                                               [&](const auto&) { ++count; });
        return count;
    };
    EXPECT_EQ(reads("5:45", {12, 4, 1}), 1);
    EXPECT_EQ(reads(":, :, 1:3", {6, 2, 1}), 2);
    expectAsLibhdf5Reads(array, 200);
}

TEST_F(Virtual, ASourceThatIsRewrittenOrRemovedIsNoticed) {
    writeSource("a.h5", {2}, {2});
    map(makeSpace({2}), "a.h5", makeSpace({2}));
    const Array before = create(makeSpace({2}));
    EXPECT_THAT(valuesOf(before), ElementsAre(0, 1));

    writeSource("a.h5", {2}, {2});
    EXPECT_TRUE(failsWith(Status::FileChanged, "a.h5", [&] { return datasets::sum(before, {{{0}}}); }));
    const Array after = Array::open({file, "/x"});
    EXPECT_THAT(valuesOf(after), ElementsAre(2, 3));

    std::filesystem::remove(folder / "a.h5");
    EXPECT_TRUE(failsWith(Status::FileChanged, "a.h5", [&] { return datasets::sum(after, {{{0}}}); }));
    EXPECT_TRUE(
        failsWith(Status::MissingSource, "a.h5", [&] { return valuesOf(Array::open({file, "/x"})); }));
}

TEST_F(Virtual, ThereMayBeMoreSourcesThanDescriptors) {
    constexpr hsize_t kSources = 150;
    for (hsize_t source = 0; source < kSources; ++source) {
        writeSource(std::to_string(source) + ".h5", {2});
        map(spaceWith({2 * kSources}, {{source, 2, kSources}}), std::to_string(source) + ".h5",
            makeSpace({2}));
    }
    rlimit usual{};
    ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
    const rlimit few{100, usual.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
    const datasets::Sums sums = datasets::sum(create(makeSpace({2 * kSources})), {{{0}}});
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
    EXPECT_EQ(sums.results[0].values<std::int64_t>()[0], 299 * 300 / 2);
}

TEST_F(Virtual, TilesFollowTheChunksOfTheSources) {
    for (const hsize_t writer : {0, 1}) {
        writeSource(std::to_string(writer) + ".h5", {4, 90, 110}, {1, 90, 110});
        map(spaceWith({8, 90, 110}, {{writer, 4, 2}, {0, 90}, {0, 110}}), std::to_string(writer) + ".h5",
            makeSpace({4, 90, 110}));
    }
    const Array array = create(makeSpace({8, 90, 110}));
    EXPECT_TRUE(stream::isCompressed(array));
    EXPECT_THAT(array.chunks().cell(), ElementsAre(1, 90, 110));
}

} // namespace
} // namespace h5prism::test
