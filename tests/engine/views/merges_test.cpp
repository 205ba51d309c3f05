// What a pixel shows of many elements, and the order of part and fold, against plain loops.

#include "tests/engine/views/views_fixture.hpp"
#include "tests/support/reference_sums.hpp"

#include <cmath>
#include <complex>

namespace h5prism::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using Number = std::complex<double>;

double partOf(Number value, ComplexPart part) {
    return std::array{value.real(), value.imag(), std::abs(value), std::arg(value)}.at(
        static_cast<std::size_t>(part));
}

double merged(const std::vector<Number>& values, const Extents& extents, const Box& cell, ComplexPart part,
              Merge merge) {
    const auto valueAt = [&](const Coordinates& offset) {
        std::uint64_t index = 0;
        for (std::size_t axis = 0; axis < extents.size(); ++axis)
            index = index * extents[axis] + cell.origin[axis] + offset[axis];
        return values[index];
    };
    Coordinates at = cell.extents;
    for (std::uint64_t& index : at) index /= 2;
    if (merge == Merge::Nearest) return partOf(valueAt(at), part);
    std::ranges::fill(at, 0);
    Number sum;
    double sumOfParts = 0;
    double extreme = partOf(valueAt(at), part);
    do {
        const double each = partOf(valueAt(at), part);
        sum += valueAt(at);
        sumOfParts += each;
        extreme = merge == Merge::Max ? std::max(extreme, each) : std::min(extreme, each);
    } while (advance(at, cell.extents));
    if (merge != Merge::Mean) return extreme;
    return part == ComplexPart::Phase ? std::arg(sum)
                                      : sumOfParts / static_cast<double>(elementCount(cell.extents));
}

class Merges : public Views {
protected:
    static Picture shoot(const Cut& cut, const Box& box, Extents pixels, Merge merge) {
        return datasets::takePictures({{.cut = cut, .box = box, .pixels = std::move(pixels), .merge = merge}})
            .pictures.at(0);
    }

    static void expectMerged(const Picture& picture, const std::vector<Number>& values, const Cut& cut,
                             Merge merge, std::size_t everyNth = 1) {
        const std::vector<double> shown = valuesOf(picture);
        for (std::size_t cell = 0; cell < shown.size(); cell += everyNth) {
            const Box box = picture.cellBox(unravel(cell, picture.cells()));
            ASSERT_NEAR(shown[cell], merged(values, cut.bounds().extents, box, cut.part, merge), 1e-9)
                << "cell " << cell;
        }
    }
};

TEST_F(Merges, EveryRuleMatchesAPlainLoopForEveryPart) {
    std::mt19937_64 random(11);
    std::normal_distribution<float> noise;
    for (int trial = 0; trial < 64; ++trial) {
        SCOPED_TRACE(trial);
        const Extents extents{40 + random() % 60, 50 + random() % 400};
        const bool complex = trial % 32 < 16;
        std::vector<Complex<float>> pairs;
        std::vector<float> reals;
        std::vector<Number> values;
        for (std::uint64_t i = 0; i < elementCount(extents); ++i) {
            pairs.push_back({noise(random), complex ? noise(random) : 0});
            reals.push_back(pairs.back().re);
            values.emplace_back(pairs.back().re, pairs.back().im);
        }
        const Id chunks = chunked({1 + random() % 40, 1 + random() % 50});
        const hid_t creation = trial < 32 ? static_cast<hid_t>(chunks) : H5P_DEFAULT;
        Cut cut = complex ? write(extents, pairs, creation) : write(extents, reals, creation);
        cut.part = kComplexParts.at(complex ? trial / 4 % 4 : trial / 4 % 2 * 2);
        const auto merge = static_cast<Merge>(trial % 4);
        const Coordinates origin{random() % 10, random() % 10};
        const Box box{origin, {extents[0] - origin[0] - random() % 3, extents[1] - origin[1] - random() % 3}};
        expectMerged(shoot(cut, box, {1 + random() % 20, 1 + random() % 20}, merge), values, cut, merge);
    }
}

TEST_F(Merges, ZoomsFromWhatIsRememberedKeepTheirOwnRule) {
    const Extents extents{2100, 4001};
    std::mt19937_64 random(5);
    std::vector<std::int8_t> stored(elementCount(extents));
    for (std::int8_t& value : stored) value = static_cast<std::int8_t>(random());
    const std::vector<Number> values(stored.begin(), stored.end());
    const Cut cut = write(extents, stored);
    for (const Merge merge : {Merge::Mean, Merge::Max, Merge::Min, Merge::Nearest}) {
        for (const Box& box : {cut.bounds(), Box{{500, 1001}, {1600, 3000}}})
            expectMerged(shoot(cut, box, {90, 110}, merge), values, cut, merge, 41);
    }
}

TEST_F(Merges, NanAndInfinitiesAreFlaggedUnderEveryRule) {
    const Extents extents{300, 401};
    std::vector<float> values(elementCount(extents), 1);
    const std::vector<std::pair<Coordinates, float>> odd{
        {{299, 3}, NAN}, {{2, 399}, INFINITY}, {{200, 100}, -INFINITY}, {{100, 200}, NAN}, {{100, 230}, NAN}};
    for (const auto& [at, value] : odd) values[at[0] * 401 + at[1]] = value;
    const Cut cut = write(extents, values);
    for (const Merge merge : {Merge::Mean, Merge::Max, Merge::Min, Merge::Nearest}) {
        const Picture picture = shoot(cut, cut.bounds(), {20, 20}, merge);
        const std::vector<double> shown = valuesOf(picture);
        for (const auto& [at, value] : odd) {
            EXPECT_THAT(shown[at[0] / picture.step[0] * picture.cells()[1] + at[1] / picture.step[1]],
                        testing::NanSensitiveDoubleEq(value));
        }
        EXPECT_EQ(std::ranges::count(shown, 1.0), shown.size() - odd.size());
    }
}

TEST_F(Merges, NanAllOverDoesNotHideTheData) {
    std::vector<double> values(100 * 100, 3);
    for (std::size_t i = 0; i < values.size(); i += 7) values[i] = NAN;
    const Picture picture = pictureOf(write({100, 100}, values), {10, 10});
    EXPECT_THAT(valuesOf(picture), testing::Each(3));
    EXPECT_THAT(picture.marks, testing::Each(HasFinite | HasNan));
}

TEST_F(Merges, AMeanOfTheLargestNumbersDoesNotOverflow) {
    EXPECT_THAT(valuesOf(pictureOf(write({64}, std::vector(64, 0x1p1023)), {1})), ElementsAre(0x1p1023));
}

TEST_F(Merges, UnwrittenStorageCountsWithAllItsElements) {
    const std::string file = folder_ / "sparse";
    const Extents extents{1 << 20, 1 << 10};
    {
        const Id handle = createFile(file);
        const Id creation = chunked({1, 1});
        const float fill = 2;
        ok(H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &fill));
        writeDataset(handle, "/x", H5T_NATIVE_FLOAT, extents, nullptr, creation);
        const std::array<hsize_t, 2> at{5, 5};
        const float peak = 2 + (1 << 20);
        ok(H5Dwrite_chunk(Id(H5Dopen2(handle, "/x", H5P_DEFAULT)), H5P_DEFAULT, 0, at.data(), 4, &peak));
    }
    EXPECT_THAT(valuesOf(pictureOf({{file, "/x"}, selectAll(extents)}, {2, 1})), ElementsAre(2 + 0x1p-9, 2));
}

TEST_F(Merges, ThePartIsTakenBeforeOrAfterFolding) {
    std::mt19937_64 random(2);
    std::normal_distribution<double> noise;
    std::vector<Complex<double>> stored(6 * 50);
    for (Complex<double>& value : stored) value = {noise(random), noise(random)};
    Cut cut = write({6, 50}, stored);
    cut.folds = {{1, ReduceOp::Mean}};
    for (const ComplexPart part : kComplexParts) {
        cut.part = part;
        Cut first = cut;
        first.partFirst = true;
        // In one request, where they must not share a pass.
        const Pictures both = sumsOf({first, cut});
        std::array<std::vector<double>, 2> shown{std::vector<double>(6), std::vector<double>(6)};
        for (const std::size_t i : {0, 1})
            widen(both.pictures[i].dtype, both.pictures[i].values.data(), part, shown.at(i));
        for (std::size_t row = 0; row < 6; ++row) {
            Number sum;
            double sumOfParts = 0;
            for (const Complex<double> value : std::span(stored).subspan(row * 50, 50)) {
                sum += Number(value.re, value.im);
                sumOfParts += partOf({value.re, value.im}, part);
            }
            EXPECT_THAT(shown[0][row], DoubleNear(sumOfParts / 50, 1e-12));
            EXPECT_THAT(shown[1][row], DoubleNear(partOf(sum / 50.0, part), 1e-12));
        }
        for (const ReduceOp op : kReduceOps) {
            const Verdict verdict = datasets::verify(eachAxis(first, op));
            EXPECT_EQ(verdict.compared, 56);
            EXPECT_EQ(verdict.wrong, 0);
        }
    }
}

TEST_F(Merges, ErrorsOfEitherSignDoNotCancelInAMeanMagnitude) {
    Cut cut = write<std::int16_t>({1, 4}, {3, -3, 5, -5});
    cut.folds = {{1, ReduceOp::Mean}};
    cut.part = ComplexPart::Abs;
    EXPECT_THAT(valuesOf(pictureOf(cut, {1})), ElementsAre(0));
    EXPECT_EQ(cut.formula(false), "|mean|");
    cut.partFirst = true;
    EXPECT_THAT(valuesOf(pictureOf(cut, {1})), ElementsAre(4));
    EXPECT_EQ(cut.formula(false), "mean |x|");
}

} // namespace
} // namespace h5prism::test
