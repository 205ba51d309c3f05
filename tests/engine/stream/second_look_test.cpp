#include "engine/datasets/sum.hpp"
#include "engine/hdf5/file/attempt.hpp"
#include "engine/stream/array_internals.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

namespace h5prism::test {
namespace {

constexpr std::uint64_t kCount = 1000;

/// The parameter tells whether the dataset is chunked, and whether libhdf5 reads it.
class SecondLook : public testing::TestWithParam<std::tuple<bool, bool>> {
protected:
    SecondLook() {
        const Id creation = std::get<0>(GetParam()) ? chunked({100}) : Id(H5Pcreate(H5P_DATASET_CREATE));
        const Id h5 = createFile(file);
        for (const char* name : {"x", "other"})
            writeDataset(h5, name, {kCount}, std::vector<std::int64_t>(kCount, 1), creation);
    }

    void overwrite(const char* name) const {
        const Id h5 = H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
        const std::vector<std::int64_t> values(kCount, 1 + attempts);
        ok(H5Dwrite(Id(H5Dopen2(h5, name, H5P_DEFAULT)), H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                    values.data()));
    }

    /// Sums the two halves of the dataset, and calls `between` in between.
    std::int64_t sumWith(const std::function<void()>& between) {
        std::int64_t total = 0;
        hdf5::runBesideWriters({}, [&] {
            ++attempts;
            const stream::Array direct = stream::Array::open({file, "/x"});
            const stream::Array array = std::get<1>(GetParam()) ? stream::viaLibhdf5(direct) : direct;
            const auto half = [&](std::uint64_t start) {
                return datasets::sum(array.sliced({{start, kCount / 2}}), {{{0}}})
                    .results[0]
                    .values<std::int64_t>()[0];
            };
            total = half(0);
            between();
            total += half(kCount / 2);
        });
        return total;
    }

    TempFolder folder;
    std::string file = folder / "a.h5";
    int attempts = 0;
};

TEST_P(SecondLook, AFileThatStaysAsItIsIsReadOnce) {
    EXPECT_EQ(sumWith([] {}), kCount);
    EXPECT_EQ(attempts, 1);
}

TEST_P(SecondLook, WritesElsewhereLetTheResultStand) {
    EXPECT_EQ(sumWith([&] { overwrite("other"); }), kCount);
    EXPECT_EQ(attempts, 2);
}

TEST_P(SecondLook, WritesToTheDatasetFailTheJob) {
    EXPECT_TRUE(failsWith(Status::FileChanged, "a.h5", [&] { return sumWith([&] { overwrite("x"); }); }));
}

TEST_P(SecondLook, ADatasetThatMovesFailsTheJobThoughItsOldBytesRemain) {
    const auto swap = [&] {
        const Id h5 = H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
        for (const auto& [from, to] : {std::pair{"x", "y"}, {"other", "x"}, {"y", "other"}})
            ok(H5Lmove(h5, from, h5, to, H5P_DEFAULT, H5P_DEFAULT));
    };
    EXPECT_TRUE(failsWith(Status::FileChanged, "a.h5", [&] { return sumWith(swap); }));
}

TEST_P(SecondLook, WorkWithLastingEffectsIsNotRepeated) {
    const auto commitThenWrite = [&] {
        hdf5::confirmReads();
        overwrite("other");
    };
    EXPECT_TRUE(failsWith(Status::FileChanged, "a.h5", [&] { return sumWith(commitThenWrite); }));
    EXPECT_EQ(attempts, 1);
}

INSTANTIATE_TEST_SUITE_P(Each, SecondLook, testing::Combine(testing::Bool(), testing::Bool()));

TEST(MultiFile, IsReadInOldAndNewFormats) {
    const TempFolder folder;
    for (const H5F_libver_t format : {H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST}) {
        const std::string name = folder / std::to_string(format);
        const Id access = H5Pcreate(H5P_FILE_ACCESS);
        ok(H5Pset_fapl_multi(access, nullptr, nullptr, nullptr, nullptr, true));
        ok(H5Pset_libver_bounds(access, format, H5F_LIBVER_LATEST));
        writeDataset(createFile(name, H5P_DEFAULT, access), "g/x", {kCount},
                     std::vector<std::int64_t>(kCount, 3), chunked({100}));
        const stream::Array array = stream::Array::open({name + "-s.h5", "/g/x"});
        for (const stream::Array& way : {array, stream::viaLibhdf5(array)})
            EXPECT_EQ(datasets::sum(way, {{{0}}}).results[0].values<std::int64_t>()[0], 3 * kCount);
    }
}

} // namespace
} // namespace h5prism::test
