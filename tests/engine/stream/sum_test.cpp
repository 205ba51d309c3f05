#include "engine/datasets/sum.hpp"
#include "engine/stream/resident.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/reference_sums.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <numeric>

namespace h5prism::test {
namespace {

using datasets::sum;
using stream::Array;
using testing::ElementsAre;
using testing::HasSubstr;

/// Contiguous, compact, or chunked with any of the built-in filters in any order.
Id randomLayout(std::mt19937_64& random, const Extents& extents, std::uint64_t bytes) {
    const std::uint64_t kind = random() % 8;
    if (kind < 3 || extents.empty()) {
        const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
        if (kind == 0 && bytes < 60'000) ok(H5Pset_layout(creation, H5D_COMPACT));
        return creation;
    }
    Extents chunk = extents;
    for (std::uint64_t& side : chunk)
        side = std::max(divideUp(side, 1 + random() % (extents.size() > 2 ? 3 : 9)),
                        std::min<std::uint64_t>(side, 2));
    const hid_t creation = H5Pcopy(chunked(chunk));
    if (kind == 4) ok(H5Pset_fletcher32(creation));
    if (kind > 3 && random() % 2 == 0) ok(H5Pset_shuffle(creation));
    if (kind > 3) ok(H5Pset_deflate(creation, 1));
    if (kind == 5) ok(H5Pset_fletcher32(creation));
    return creation;
}

class SumOfDataset : public OnEachDevice {
protected:
    [[nodiscard]] Array open(const std::string& path, bool raw = false) const {
        return Array::open({file, path, raw});
    }
    static Job job(std::uint64_t memory = 0) { return {{GetParam(), memory}}; }
    static HostTensor total(const Array& array, ReduceOp op = ReduceOp::Sum) {
        Axes all(array.extents().size());
        std::iota(all.begin(), all.end(), 0);
        return std::move(sum(array, {{all}, op}, job()).results[0]);
    }

    TempFolder folder;
    std::string file = folder / "data.h5";
};
H5PRISM_ON_EACH_DEVICE(SumOfDataset);

TEST_P(SumOfDataset, AgreesWithH5DreadForAnyShapeTypeOrderLayoutAndSlice) {
    std::mt19937_64 random(1);
    for (std::size_t trial = 0; trial < 460; ++trial) {
        const DType dtype = allDTypes()[1 + trial % (allDTypes().size() - 1)];
        const Extents extents =
            randomExtents(random, random() % 6, trial % 19 == 0 ? 400'000 : 1 + random() % 6000);
        std::vector<std::byte> values =
            randomElements(random, dtype, elementCount(extents), trial % 5 == 0 ? 0.001 : 0);
        {
            const Id h5 = createFile(file);
            const Id dataset = H5Dcreate2(
                h5, "x", makeType(dtype, random() % 3 == 0 ? H5T_ORDER_BE : H5T_ORDER_LE), makeSpace(extents),
                H5P_DEFAULT, randomLayout(random, extents, values.size()), H5P_DEFAULT);
            ok(H5Dwrite(dataset, makeType(dtype), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
            ok(H5Dread(dataset, makeType(dtype), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
        }
        const Selection selection = random() % 3 == 0 ? selectAll(extents) : randomSelection(random, extents);
        const ConstTensor expected =
            ConstTensor{TensorDescriptor::rowMajor(dtype, extents), values.data()}.sliced(selection);
        const std::size_t rank = expected.descriptor.rank();
        datasets::SumOptions options{
            datasets::eachAxis(rank),
            kReduceOps.at(trial % 2 == 0 ? 0 : random() % (isComplex(dtype) ? 2 : 4)), random() % 2 == 0};
        options.axisSets.push_back(randomAxes(random, rank));

        const Array array = open("/x" + formatSlice(selection, extents));
        const datasets::Sums sums =
            sum(array, options, job(random() % 3 == 0 ? 4096 + values.size() / 10 : 0));
        ASSERT_EQ(sums.device, GetParam());
        for (std::size_t i = 0; i < options.axisSets.size(); ++i) {
            ASSERT_TRUE(isReductionOf(sums.results[i].view(), expected, options.axisSets[i], options.op,
                                      options.skipNan))
                << "trial " << trial << ", " << array.name() << ", " << expected.descriptor.text()
                << ", result " << i;
        }
    }
}

TEST_P(SumOfDataset, ALiveSliceOfAResidentArrayHasItsOwnSums) {
    std::mt19937_64 random(2);
    const Extents extents{40, 50, 64};
    const std::vector<std::byte> values = randomElements(random, DType::Float32, elementCount(extents));
    writeDataset(createFile(file), "x", makeType(DType::Float32), extents, values.data());
    const datasets::SumOptions options{.axisSets = {{0}}, .repeated = true};
    static_cast<void>(sum(open("/x"), options, job()));
    for (int trial = 0; trial < 40; ++trial) {
        const Selection selection = randomSelection(random, extents);
        const ConstTensor expected =
            ConstTensor{TensorDescriptor::rowMajor(DType::Float32, extents), values.data()}.sliced(selection);
        if (expected.descriptor.rank() == 0) continue;
        const Array slice = open("/x").sliced(selection);
        ASSERT_EQ(findOnGpu(slice, Device::gpu(), stream::Match::Within).has_value(), GetParam().isGpu());
        ASSERT_TRUE(
            isReductionOf(sum(slice, options, job()).results[0].view(), expected, {0}, ReduceOp::Sum, false));
    }
}

TEST_P(SumOfDataset, ARewrittenFileIsNeverServedFromTheCache) {
    const Id creation = chunked({2});
    ok(H5Pset_deflate(creation, 1));
    for (std::int32_t version = 1; version < 4; ++version) {
        writeDataset<std::int32_t>(createFile(file), "x", {3}, {version, version, version}, creation);
        EXPECT_THAT(total(open("/x")).values<std::int64_t>(), ElementsAre(3 * version));
    }
}

TEST_P(SumOfDataset, AnIntegerSumThatDoesNotFitComesBackAsFloat64AndSaysSo) {
    writeDataset<std::uint64_t>(createFile(file), "x", {2, 2}, {~0ULL, 0, 1, 0});
    const datasets::Sums sums = sum(open("/x"), {datasets::eachAxis(2)}, job());
    EXPECT_THAT(sums.results[0].values<double>(), ElementsAre(0x1p64, 0));
    EXPECT_THAT(sums.results[1].values<std::uint64_t>(), ElementsAre(~0ULL, 1));
    EXPECT_THAT(sums.notes, ElementsAre(HasSubstr("does not fit uint64")));
}

TEST_P(SumOfDataset, OneSumThatDoesNotFitRoundsAllOfALargeResult) {
    std::vector<std::int64_t> values(2 * 40'000, 3);
    values[20'000] = std::numeric_limits<std::int64_t>::max();
    writeDataset(createFile(file), "x", {2, 40'000}, values);
    std::vector<double> expected(40'000, 6);
    expected[20'000] = 0x1p63;
    EXPECT_THAT(sum(open("/x"), {{{0}}}, job(1U << 20)).results[0].values<double>(),
                testing::ElementsAreArray(expected));
}

TEST_P(SumOfDataset, PackedValuesAreScaledAndMissingOnesLeftOut) {
    {
        const Id h5 = createFile(file);
        const double scale = 0.5;
        const double offset = 100;
        const std::int16_t fill = -9;
        const std::array<std::int16_t, 2> missing{7, 8};
        writeDataset<std::int16_t>(h5, "x", {6}, {2, -9, 4, 7, 8, 12});
        writeAttribute(h5, "x", "scale_factor", H5T_NATIVE_DOUBLE, {}, &scale);
        writeAttribute(h5, "x", "add_offset", H5T_NATIVE_DOUBLE, {}, &offset);
        writeAttribute(h5, "x", "_FillValue", H5T_NATIVE_INT16, {1}, &fill);
        writeAttribute(h5, "x", "missing_value", H5T_NATIVE_INT16, {2}, missing.data());
    }
    EXPECT_THAT(total(open("/x")).values<double>(), ElementsAre(309));
    EXPECT_THAT(total(open("/x"), ReduceOp::Mean).values<double>(), ElementsAre(103));
    EXPECT_THAT(total(open("/x"), ReduceOp::Min).values<double>(), ElementsAre(101));
    EXPECT_THAT(open("/x").notes(), ElementsAre(HasSubstr("0.5"), HasSubstr("Missing")));
    EXPECT_THAT(total(open("/x", true)).values<std::int64_t>(), ElementsAre(24));
}

TEST_P(SumOfDataset, AStoppedJobIsCancelled) {
    writeDataset(createFile(file), "x", {4'000'000}, std::vector<float>(4'000'000, 1));
    std::stop_source stop;
    Job stopping = job(1U << 20);
    stopping.stop = stop.get_token();
    stopping.onProgress = [&](Progress) { stop.request_stop(); };
    EXPECT_TRUE(
        failsWith(Status::Cancelled, "Cancelled", [&] { return sum(open("/x"), {{{0}}}, stopping); }));
}

TEST_P(SumOfDataset, AFileThatIsCutDuringTheJobFailsIt) {
    writeDataset(createFile(file), "x", {8'000'000}, std::vector<float>(8'000'000, 1));
    Job cutting = job(1U << 20);
    cutting.onProgress = [&](Progress) { std::filesystem::resize_file(file, 4096); };
    EXPECT_TRUE(
        failsWith(Status::FileChanged, "cut short", [&] { return sum(open("/x"), {{{0}}}, cutting); }));
}

TEST(SumOfUnwrittenData, CountsTheFillValueWithoutVisitingIt) {
    const TempFolder folder;
    const float one = 1;
    const float five = 5;
    {
        const Id h5 = createFile(folder / "sparse.h5");
        const Id creation = chunked({100, 100});
        ok(H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &one));
        writeDataset(h5, "x", H5T_NATIVE_FLOAT, {1ULL << 26, 1ULL << 26}, nullptr, creation);
        const Id dataset = H5Dopen2(h5, "x", H5P_DEFAULT);
        const Id space = H5Dget_space(dataset);
        const std::array<hsize_t, 2> at{12'345'678, 2999};
        ok(H5Sselect_elements(space, H5S_SELECT_SET, 1, at.data()));
        ok(H5Dwrite(dataset, H5T_NATIVE_FLOAT, makeSpace({}), space, H5P_DEFAULT, &five));
    }
    const Array array = Array::open({folder / "sparse.h5", "/x"});
    EXPECT_THAT(sum(array, {{{0, 1}}}).results[0].values<double>(), ElementsAre(0x1p52 + 4));
    const datasets::Sums columns = sum(array.sliced(parseSlice(":, 2998:3001", array.extents())), {{{0}}});
    EXPECT_THAT(columns.results[0].values<double>(), ElementsAre(0x1p26, 0x1p26 + 4, 0x1p26));
}

TEST(SumOnAMissingGpu, IsAnErrorAndNoSilentSwitch) {
    const TempFolder folder;
    writeDataset<float>(createFile(folder / "x.h5"), "x", {1}, {1});
    EXPECT_TRUE(failsWith(Status::GpuError, "gpu:99", [&] {
        return sum(Array::open({folder / "x.h5", "/x"}), {{{0}}}, {{Device::gpu(99)}});
    }));
}

} // namespace
} // namespace h5prism::test
