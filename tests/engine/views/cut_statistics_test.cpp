#include "engine/datasets/measure/stats.hpp"

#include "engine/datasets/views/pictures.hpp"
#include "tests/engine/views/views_fixture.hpp"

namespace h5prism::test {
namespace {

class CutStatistics : public Views {
protected:
    static constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
    static constexpr std::uint64_t kColumns = 600;

    /// Two rows, whose sum in column `i` is -(kLarge + i).
    static std::vector<std::int64_t> rows() {
        std::vector<std::int64_t> values(2 * kColumns, -kLarge);
        for (std::uint64_t i = 0; i < kColumns; ++i) values[kColumns + i] = -static_cast<std::int64_t>(i);
        return values;
    }

    /// With too little memory to hold the folded values.
    static datasets::Summarized inBlocks(const Cut& cut) {
        return datasets::statistics(cut, Job{.settings = {.memory = 8 << 10}}, Binning{.bins = 2});
    }
};

TEST_F(CutStatistics, IntegersThatAreFoldedInBlocksKeepEveryDigit) {
    Cut cut = write(Extents{2, kColumns}, rows());
    cut.folds = {{0, ReduceOp::Sum}};
    const Statistics sums = inBlocks(cut).statistics;
    EXPECT_EQ(sums.min->text, std::to_string(-kLarge - 599));
    EXPECT_EQ(sums.max->text, std::to_string(-kLarge));
    EXPECT_EQ(sums.histogram.counts, std::vector<std::uint64_t>(2, 300));

    cut.part = ComplexPart::Abs;
    EXPECT_EQ(inBlocks(cut).statistics.min->text, std::to_string(kLarge));
}

TEST_F(CutStatistics, MixedOperationsKeepEveryDigit) {
    Cut cut = write(Extents{2, 2, 1}, std::vector<std::int64_t>{kLarge, 2, kLarge, 4});
    cut.folds = {{0, ReduceOp::Max}, {1, ReduceOp::Sum}};
    EXPECT_EQ(datasets::statistics(cut).statistics.max->text, std::to_string(kLarge + 4));
}

TEST_F(CutStatistics, ANoteSaysThatASumDidNotFit) {
    std::vector<std::int64_t> values = rows();
    values.back() = INT64_MIN;
    Cut cut = write(Extents{2, kColumns}, values);
    cut.folds = {{0, ReduceOp::Sum}};
    const datasets::Summarized found = inBlocks(cut);
    EXPECT_EQ(found.statistics.count, 600U);
    EXPECT_EQ(found.statistics.min->value, -0x1p63 - 0x1p60);
    EXPECT_THAT(found.notes, testing::Contains(testing::HasSubstr("rounded to float64")));
}

} // namespace
} // namespace h5prism::test
