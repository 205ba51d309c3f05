#include "tests/engine/views/views_fixture.hpp"
#include "tests/support/detector_run.hpp"

#include <cmath>

namespace h5prism::test {
namespace {

using Cells = std::vector<std::optional<std::uint64_t>>;

class MaskedRun : public Views {
protected:
    static Cells cellsOf(const Picture& picture) {
        Cells cells;
        for (const std::uint64_t value : valuesOf<std::uint64_t>(picture))
            cells.push_back(picture.isMissing(cells.size()) ? std::nullopt : std::optional(value));
        return cells;
    }

    std::string file_ = folder_ / "run.nxs";
    /// Counts that float64 cannot hold.
    DetectorRun<std::uint64_t> run_{file_, {5, 8, 9}, (1ULL << 54) + 1};
    Cut cut_{{file_, run_.kPath}, selectAll(run_.extents)};
};

TEST_F(MaskedRun, ItsSumsAreExactWithTotalsThatAgreeWhetherOrNotTheyFitInMemory) {
    for (const std::uint64_t memory : {2 << 10, 0}) {
        const Pictures sums = sumsOf(eachAxis(cut_), {.settings = {.memory = memory}});
        for (std::size_t axis = 0; axis < 3; ++axis) {
            EXPECT_EQ(cellsOf(sums.pictures[axis]), run_.sumsAlong(axis));
            EXPECT_EQ(sums.pictures[axis].total->text, std::to_string(run_.total()));
        }
    }
}

TEST_F(MaskedRun, VerifyPassesForEveryOperation) {
    for (const ReduceOp op : kReduceOps) {
        const Verdict verdict = datasets::verify(eachAxis(cut_, op));
        EXPECT_EQ(verdict.compared, 8 * 9 + 5 * 9 + 5 * 8);
        EXPECT_EQ(verdict.wrong, 0) << reduceOpName(op);
    }
}

TEST_F(MaskedRun, VerifyNoticesAZeroInPlaceOfAMissingCell) {
    cut_.folds = {{0}};
    const Cells expected = run_.sumsAlong(0);
    HostTensor sums(DType::UInt64, Extents{8, 9});
    std::ranges::transform(expected, sums.values<std::uint64_t>().begin(),
                           [](auto sum) { return sum.value_or(0); });
    datasets::CutValues planted(stream::Array::open(cut_.source), cut_, {});
    planted.hold(std::make_shared<datasets::HeldReduction>(
        datasets::HeldReduction{stream::Array::of(std::move(sums))}));
    planted.remember();
    EXPECT_EQ(datasets::verify({cut_}).wrong, std::ranges::count(expected, std::optional<std::uint64_t>()));
}

TEST_F(MaskedRun, AFrameKeepsEveryDigit) {
    cut_.selection[0] = Range::index(3);
    const Cells cells = cellsOf(pictureOf(cut_, {8, 9}));
    for (std::uint64_t i = 0; i < cells.size(); ++i) EXPECT_EQ(cells[i], run_.at({3, i / 9, i % 9}));
}

TEST_F(MaskedRun, MixedOperationsLeaveOutCellsThatLostAllTheirValues) {
    cut_.folds = {{0, ReduceOp::Min}, {2, ReduceOp::Sum}};
    const Cells rowSums = run_.sumsAlong(2);
    Cells expected(8);
    for (std::size_t i = 0; i < rowSums.size(); ++i) {
        if (rowSums[i]) expected[i % 8] = std::min(*rowSums[i], expected[i % 8].value_or(UINT64_MAX));
    }
    EXPECT_EQ(cellsOf(pictureOf(cut_, {8})), expected);
}

TEST_F(MaskedRun, ARegionWithoutValuesHasAMissingTotal) {
    cut_.selection[1] = {run_.kMaskedRow, 1};
    const Pictures sums = sumsOf(eachAxis(cut_));
    for (const Picture& picture : sums.pictures) EXPECT_EQ(picture.total->text, "missing");
}

TEST_F(MaskedRun, AMergedPixelLeavesMissingCountsOut) {
    const DetectorRun<std::uint16_t> small(folder_ / "small.nxs", {1, 4, 12}, 1000);
    const Picture picture =
        pictureOf({{folder_ / "small.nxs", small.kPath}, {Range::index(0), {0, 4}, {0, 12}}}, {4, 1});
    for (std::uint64_t row = 0; row < 4; ++row) {
        double sum = 0;
        double count = 0;
        for (std::uint64_t column = 0; column < 12; ++column) {
            sum += small.at({0, row, column}).value_or(0);
            count += small.at({0, row, column}) ? 1 : 0;
        }
        EXPECT_THAT(valuesOf(picture)[row], testing::NanSensitiveDoubleEq(sum / count));
        EXPECT_EQ(picture.isMissing(row), row == small.kMaskedRow);
    }
}

} // namespace
} // namespace h5prism::test
