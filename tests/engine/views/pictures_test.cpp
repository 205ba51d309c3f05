#include "engine/datasets/views/cut_values.hpp"
#include "tests/engine/views/views_fixture.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/reference_sums.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<float> noise(std::uint64_t count, std::uint64_t seed = 1) {
    std::vector<float> values(count);
    for (float& value : values) {
        seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
        value = 100 + static_cast<float>(seed >> 54) / 100;
    }
    return values;
}

Box randomBox(std::mt19937_64& random, const Extents& extents) {
    Box box;
    for (const std::uint64_t extent : extents) {
        box.origin.push_back(random() % extent);
        box.extents.push_back(1 + random() % (extent - box.origin.back()));
    }
    return box;
}

void expectEnvelope(const Picture& picture, const Box& asked, const std::vector<float>& values,
                    const Extents& extents) {
    const Strides strides = rowMajorStrides(extents);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        ASSERT_LE(picture.box.origin[axis], asked.origin[axis]);
        ASSERT_GE(picture.box.origin[axis] + picture.box.extents[axis],
                  asked.origin[axis] + asked.extents[axis]);
    }
    std::vector<double> highs(elementCount(picture.cells()));
    widen(picture.dtype, picture.values.data(), ComplexPart::Real, highs);
    for (std::size_t cell = 0; cell < highs.size(); ++cell) {
        const Box box = picture.cellBox(unravel(cell, picture.cells()));
        float low = INFINITY;
        float high = -INFINITY;
        Coordinates at(extents.size());
        do {
            std::size_t index = 0;
            for (std::size_t axis = 0; axis < at.size(); ++axis)
                index += (box.origin[axis] + at[axis]) * strides[axis];
            low = std::min(low, values[index]);
            high = std::max(high, values[index]);
        } while (advance(at, box.extents));
        ASSERT_EQ(highs[cell], high) << "cell " << cell;
        ASSERT_EQ(picture.isExact() ? highs[cell] : picture.lows[cell], low) << "cell " << cell;
    }
}

TEST_F(Views, EnvelopesHoldTheExtremesOfEachCell) {
    std::mt19937_64 random(7);
    for (int trial = 0; trial < 60; ++trial) {
        const Extents extents = randomExtents(random, 1 + trial % 3, trial % 10 == 0 ? 300'000 : 8000);
        const std::vector<float> values = noise(elementCount(extents), trial);
        Extents chunk;
        Extents pixels;
        for (const std::uint64_t extent : extents) {
            chunk.push_back(extent / (1 + random() % 4) | 1);
            chunk.back() = std::min(chunk.back(), extent);
            pixels.push_back(1 + random() % 40);
        }
        const Cut cut = trial % 2 == 0 ? write(extents, values) : write(extents, values, chunked(chunk));
        const Box box = trial % 5 == 0 ? cut.bounds() : randomBox(random, extents);
        SCOPED_TRACE(trial);
        const Picture picture = datasets::takePictures({{cut, box, pixels, true}}).pictures[0];
        expectEnvelope(picture, box, values, extents);
        for (std::size_t axis = 0; axis < extents.size(); ++axis)
            EXPECT_LE(picture.cells()[axis], pixels[axis] + 1);
    }
}

TEST_F(Views, ZoomsIntoALongCurveAreRightFromWhatIsRemembered) {
    const Extents extents{9'000'001};
    const std::vector<float> values = noise(extents[0]);
    const Cut cut = write(extents, values);
    for (const Box& box : {cut.bounds(), Box{{8'000'003}, {999'998}}, Box{{77}, {30'000}}, Box{{5}, {900}}})
        expectEnvelope(datasets::takePictures({{cut, box, {500}, true}}).pictures[0], box, values, extents);
}

TEST_F(Views, ARewrittenFileIsNotShownFromMemory) {
    Cut cut = write<std::int32_t>({2, 2}, {1, 2, 3, 4});
    cut.folds = {{0}};
    EXPECT_THAT(valuesOf<std::int64_t>(pictureOf(cut, {2})), ElementsAre(4, 6));
    std::filesystem::rename(write<std::int32_t>({2, 2}, {5, 6, 7, 8}).source.file, cut.source.file);
    EXPECT_THAT(valuesOf<std::int64_t>(pictureOf(cut, {2})), ElementsAre(12, 14));
}

TEST_F(Views, ExactPicturesKeepEveryDigitAndTheSourcesCoordinates) {
    constexpr std::int64_t kOdd = (1LL << 53) + 1;
    Cut cut = write<std::int64_t>({2, 2, 3}, {0, 0, 0, 0, 0, 0, 1, kOdd, INT64_MAX, 4, INT64_MIN, 6});
    cut.selection = {Range::index(1), {0, 2}, {1, 2}};
    const Picture picture = pictureOf(cut, {9, 9});
    EXPECT_EQ(picture.box, (Box{{0, 1}, {2, 2}}));
    EXPECT_THAT(valuesOf<std::int64_t>(picture), ElementsAre(kOdd, INT64_MAX, INT64_MIN, 6));
}

TEST_F(Views, PartsAreTakenBeforePoolingAndAfterFolding) {
    Cut cut = write<Complex<float>>({2, 2}, {{3, -4}, {0, 1}, {-3, 4}, {0, 1}});
    cut.part = ComplexPart::Abs;
    EXPECT_THAT(valuesOf(pictureOf(cut, {1, 1})), ElementsAre(3));
    cut.folds = {{0}};
    EXPECT_THAT(valuesOf(pictureOf(cut, {1})), ElementsAre(1));

    Cut real = write<std::int16_t>({3}, {5, -32768, 7});
    real.part = ComplexPart::Abs;
    EXPECT_THAT(valuesOf(pictureOf(real, {1})), ElementsAre(32780 / 3.0));
}

TEST_F(Views, SumsOfARegionMatchAPlainLoopWhetherOrNotTheyFitInMemory) {
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 48; ++trial) {
        const DType dtype =
            std::array{DType::UInt16, DType::Float32, DType::Int64, DType::Complex32}[trial % 4];
        const ReduceOp op = kReduceOps[random() % (isComplex(dtype) ? 2 : 4)];
        const Extents extents = randomExtents(random, 2 + trial % 3, 20'000);
        const std::vector<std::byte> bytes = randomElements(random, dtype, elementCount(extents));
        const std::string file = folder_ / ("region" + std::to_string(trial));
        writeDataset(createFile(file), "/x", makeType(dtype), extents, bytes.data());
        const Box region = randomBox(random, extents);
        const ConstTensor input =
            ConstTensor{TensorDescriptor::rowMajor(dtype, extents), bytes.data()}.sliced(region);
        const std::vector<Cut> cuts = eachAxis({{file, "/x"}, selectBox(region)}, op);
        SCOPED_TRACE(trial);
        const Pictures sums = sumsOf(cuts, {.settings = {.memory = trial < 24 ? 0U : 16U << 10}});
        for (std::size_t axis = 0; axis < cuts.size(); ++axis) {
            const Picture& picture = sums.pictures[axis];
            const ConstTensor result{TensorDescriptor::rowMajor(picture.dtype, picture.box.extents),
                                     picture.values.data()};
            EXPECT_TRUE(isReductionOf(result, input, {axis}, op, false));
            EXPECT_EQ(picture.box, cuts[axis].bounds());
            EXPECT_TRUE(picture.total->agreesWith(*sums.pictures[0].total)) << picture.total->text;
        }
        const Verdict verdict = datasets::verify(cuts);
        EXPECT_EQ(verdict.wrong, 0) << verdict.largestError;
        EXPECT_GE(verdict.compared, cuts.size());
    }
}

TEST_F(Views, IntegerTotalsKeepEveryDigit) {
    const Pictures sums = sumsOf(eachAxis(write<std::int64_t>({2, 2}, {1LL << 60, 1, 1LL << 59, 2})));
    EXPECT_EQ(sums.pictures[0].total->text, "1729382256910270467");
    EXPECT_EQ(sums.bytes, 32);
    EXPECT_FALSE(sums.pictures[1].total->agreesWith({"1729382256910270466", 1729382256910270466.0}));
}

TEST_F(Views, TotalsAgreeWhenValuesCancelAlongEveryAxis) {
    std::vector<double> waves;
    waves.reserve(30 * 40);
    for (int i = 0; i < 30 * 40; ++i)
        waves.push_back(std::sin(std::floor(i / 40.0) * std::numbers::pi / 15 + 1) *
                        std::sin(i % 40 * std::numbers::pi / 20 + 2));
    const Pictures sums = sumsOf(eachAxis(write({30, 40}, waves)));
    EXPECT_NE(sums.pictures[0].total->text, sums.pictures[1].total->text);
    EXPECT_TRUE(sums.pictures[0].total->agreesWith(*sums.pictures[1].total));
    EXPECT_LT(sums.pictures[0].total->tolerance, 1e-9);
}

TEST_F(Views, MixedOperationsFoldTheLastAxisFirst) {
    Cut cut = write<std::int32_t>({2, 1, 2}, {1, 5, 4, 3});
    cut.folds = {{0, ReduceOp::Max}, {2, ReduceOp::Sum}};
    EXPECT_THAT(valuesOf<std::int64_t>(pictureOf(cut, {1})), ElementsAre(7));
    cut.folds = {{0, ReduceOp::Sum}, {2, ReduceOp::Max}};
    EXPECT_THAT(valuesOf<std::int64_t>(pictureOf(cut, {1})), ElementsAre(9));
}

TEST_F(Views, ADamagedChunkIsAHoleAndTheRestIsShown) {
    const Id creation = chunked({1, 4, 4});
    ok(H5Pset_fletcher32(creation));
    Cut cut = write({2, 8, 8}, std::vector<std::int32_t>(128, 3), creation);
    damageChunk(cut, {1, 4, 0});
    const Pictures sums = sumsOf(eachAxis(cut));
    ASSERT_EQ(sums.pictures[0].holes.size(), 1);
    EXPECT_EQ(sums.pictures[0].holes[0].box, (Box{{4, 0}, {4, 4}}));
    EXPECT_THAT(sums.pictures[0].holes[0].reason, HasSubstr("[1, 4, 0]"));
    EXPECT_EQ(valuesOf<std::int64_t>(sums.pictures[0])[63], 6);
    EXPECT_FALSE(sums.pictures[0].total);

    cut.selection[0] = Range::index(1);
    EXPECT_THAT(pictureOf(cut, {2, 2}).marks, ElementsAre(HasFinite, HasFinite, 0, HasFinite));
}

TEST_F(Views, TheOneWrittenValueOfAVastDatasetIsFound) {
    const std::string file = folder_ / "vast";
    const Extents extents{1ULL << 30, 1ULL << 30};
    {
        const Id handle = createFile(file);
        writeDataset(handle, "/x", H5T_NATIVE_FLOAT, extents, nullptr, chunked({1, 1}));
        const std::array<hsize_t, 2> at{1 << 29, 5};
        const float seven = 7;
        ok(H5Dwrite_chunk(Id(H5Dopen2(handle, "/x", H5P_DEFAULT)), H5P_DEFAULT, 0, at.data(), 4, &seven));
    }
    const std::vector<double> shown = valuesOf(pictureOf({{file, "/x"}, selectAll(extents)}, {4, 4}));
    EXPECT_EQ(shown[8], 7 * 0x1p-56);
    EXPECT_EQ(std::accumulate(shown.begin(), shown.end(), 0.0), shown[8]);
}

TEST_F(Views, BadQueriesAreRefused) {
    Cut cut = write({4, 4}, noise(16));
    const auto take = [&](const Box& box, const Extents& pixels) {
        return [=] { return datasets::takePictures({{cut, box, pixels}}); };
    };
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "needs 2 axes", take({{0}, {4}}, {4})));
    EXPECT_TRUE(failsWith(Status::BadCoordinates, "", take({{0, 2}, {4, 4}}, {4, 4})));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "one operation", [&] { return datasets::verify({cut}); }));
    const Cut large = write({1, 600, 600}, noise(600 * 600));
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "too large to verify",
                          [&] { return datasets::verify(eachAxis(large), {.settings = {.memory = 100}}); }));

    cut.source.file = folder_ / "vast";
    cut.selection = selectAll({1 << 30, 1 << 14, 1 << 14});
    writeDataset(createFile(cut.source.file), "/x", H5T_NATIVE_FLOAT, cut.bounds().extents, nullptr,
                 chunked({1, 8, 8}));
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "cells", take(cut.bounds(), {1, 1 << 14, 1 << 14})));
}

TEST_F(Views, MixedOperationsOverAVastDatasetFindItsOneWrittenValue) {
    Cut cut{{folder_ / "vast", "/x"}, selectAll({1 << 30, 1 << 14, 1 << 14})};
    {
        const Id handle = createFile(cut.source.file);
        writeDataset(handle, "/x", H5T_NATIVE_FLOAT, cut.bounds().extents, nullptr, chunked({1, 1, 1}));
        const std::array<hsize_t, 3> at{1 << 29, 5, 9};
        const float seven = 7;
        ok(H5Dwrite_chunk(Id(H5Dopen2(handle, "/x", H5P_DEFAULT)), H5P_DEFAULT, 0, at.data(), 4, &seven));
    }
    cut.selection[1] = {4, 3};
    cut.folds = {{0, ReduceOp::Max}, {2, ReduceOp::Sum}};
    const Pictures shown =
        datasets::takePictures({{cut, cut.bounds(), {3}}}, {}, {.settings = {.memory = 1 << 20}});
    EXPECT_THAT(valuesOf(shown.pictures.at(0)), ElementsAre(0, 7, 0));
}

TEST_F(Views, VerifyNoticesAWrongSum) {
    const std::vector<Cut> cuts = eachAxis(write<double>({2, 2}, {1, 2, 3, 4}));
    // Plant it among the sums that views remember.
    HostTensor sums(DType::Float64, Extents{2});
    sums.values<double>()[0] = 4;
    sums.values<double>()[1] = 6.25;
    datasets::CutValues planted(stream::Array::open(cuts[0].source), cuts[0], {});
    planted.hold(std::make_shared<datasets::HeldReduction>(
        datasets::HeldReduction{stream::Array::of(std::move(sums))}));
    planted.remember();

    const Verdict verdict = datasets::verify(cuts);
    EXPECT_EQ(verdict.compared, 4);
    EXPECT_EQ(verdict.wrong, 1);
    EXPECT_EQ(verdict.largestError, 0.25);
    const Pictures shown = sumsOf(cuts);
    EXPECT_FALSE(shown.pictures[0].total->agreesWith(*shown.pictures[1].total));
}

TEST_F(Views, FewPointsAreSentThemselves) {
    const Cut x = write<double>({2, 2}, {1, 100, NAN, -1});
    const Cut y = write<std::int8_t>({2, 2}, {5, 6, 7, 8});
    const Scatter all = datasets::scatter({x}, {y});
    EXPECT_THAT(all.xs, ElementsAre(1, 100, -1));
    EXPECT_THAT(all.ys, ElementsAre(5, 6, 8));
    EXPECT_THAT(all.indices, ElementsAre(0, 1, 3));
    EXPECT_THAT(datasets::scatter({.cut = x, .logarithmic = true, .low = 1, .high = 3}, {y}).xs,
                ElementsAre(100));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "2 x 2",
                          [&] { return datasets::scatter({write({4}, noise(4))}, {y}); }));
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "pixels", [&] {
        return datasets::scatter({.cut = x, .pixels = 1 << 14}, {.cut = y, .pixels = 1 << 14});
    }));
}

TEST_F(Views, ManyPointsAreCountedInEachPixel) {
    std::vector<Complex<std::int16_t>> symbols(300'000, {1, -1});
    std::fill_n(symbols.begin(), 70'000, Complex<std::int16_t>{-1, -1});
    symbols[123'456] = {-1, 1};
    const Cut re = write({3, 100'000}, symbols);
    Cut im = re;
    im.part = ComplexPart::Imag;
    const Scatter density = datasets::scatter({.cut = re, .pixels = 2}, {.cut = im, .pixels = 2});
    EXPECT_THAT(density.counts, ElementsAre(70'000, 229'999, 1, 0));
    EXPECT_EQ(density.visible, 300'000);
}

} // namespace
} // namespace h5prism::test
