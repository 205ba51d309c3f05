#include "engine/datasets/views/shapes/shapes.hpp"
#include "tests/engine/views/views_fixture.hpp"
#include "tests/support/expect_error.hpp"

#include <cmath>
#include <complex>
#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

using stream::Array;

auto areNear(const std::vector<double>& expected) {
    return testing::Pointwise(testing::NanSensitiveDoubleNear(1e-9), expected);
}

double meanOf(const std::vector<double>& values) {
    return values.empty()
               ? NAN
               : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// A stack that is large enough to come in several tiles, with NaN here and there.
class Shapes : public Views {
protected:
    static inline const Extents kExtents{3, 520, 640};

    Shapes() {
        for (double& value : values_)
            value = random_() % 9 == 0 ? NAN : static_cast<double>(random_() % 1000);
        cut_ = write(kExtents, values_, chunked({2, 100, 90}));
    }

    /// Of the last slice, with X along either axis.
    ShapeQuery randomQuery(ShapeKind kind) {
        ShapeQuery query{cut_, random_() % 2 == 0 ? std::array<std::size_t, 2>{1, 2}
                                                  : std::array<std::size_t, 2>{2, 1}};
        query.cut.selection[0] = Range::index(2);
        query.shape.kind = kind;
        for (const std::size_t side : {0U, 1U}) {
            const std::uint64_t extent = kExtents[query.axes[side]];
            query.spacings[side] = {extent, 0.5 + static_cast<double>(random_() % 4) / 3};
            query.shape.from[side] = static_cast<double>(random_() % extent);
            query.shape.to[side] = static_cast<double>(random_() % extent);
        }
        return query;
    }

    /// `visit` gets each element's X, Y and value.
    void forEachElement(const ShapeQuery& query, std::uint64_t slice, const auto& visit) const {
        const double* next = &values_[slice * 520 * 640];
        for (int row = 0; row < 520; ++row) {
            for (int column = 0; column < 640; ++column)
                visit(query.axes[0] == 1 ? row : column, query.axes[0] == 1 ? column : row, *next++);
        }
    }

    static ShapeValues measure(const ShapeQuery& query) {
        return datasets::measureShape(Array::open(query.cut.source), query, {{.memory = 8 << 20}});
    }

    std::mt19937 random_{18};
    std::vector<double> values_ = std::vector<double>(elementCount(kExtents));
    Cut cut_;
};

TEST_F(Shapes, RegionsHaveTheStatisticsAndCurveOfAPlainLoop) {
    for (int round = 0; round < 6; ++round) {
        ShapeQuery query = randomQuery(round % 2 == 0 ? ShapeKind::Box : ShapeKind::Ellipse);
        const ImageShape& shape = query.shape;
        const auto away = [&](std::size_t side, double index) {
            return (2 * index - shape.from[side] - shape.to[side]) /
                   (std::abs(shape.to[side] - shape.from[side]) + 1);
        };
        std::vector<double> means;
        std::vector<double> inside;
        double leftOut = 0;
        for (std::uint64_t slice = 0; slice < 3; ++slice) {
            inside.clear();
            leftOut = 0;
            forEachElement(query, slice, [&](double x, double y, double value) {
                const double far = shape.kind == ShapeKind::Box
                                       ? std::max(std::abs(away(0, x)), std::abs(away(1, y)))
                                       : std::hypot(away(0, x), away(1, y));
                if (far <= 1 && !std::isnan(value)) inside.push_back(value);
                leftOut += far <= 1 && std::isnan(value) ? 1 : 0;
            });
            means.push_back(meanOf(inside));
        }
        std::vector<double> squares;
        squares.reserve(inside.size());
        for (const double value : inside) squares.push_back((value - means[2]) * (value - means[2]));

        const ShapeStatistics found = measure(query).statistics;
        EXPECT_EQ(found.count, inside.size());
        EXPECT_EQ(found.leftOut, leftOut);
        EXPECT_EQ(found.sum, std::accumulate(inside.begin(), inside.end(), 0.0));
        EXPECT_EQ(found.least, std::ranges::min(inside));
        EXPECT_EQ(found.greatest, std::ranges::max(inside));
        EXPECT_NEAR(found.deviation, std::sqrt(meanOf(squares)), 1e-8);
        EXPECT_NEAR(found.area, found.count * query.spacings[0].step * query.spacings[1].step, 1e-6);
        query.cut = cut_;
        EXPECT_THAT(measure(query).means, areNear(means));
    }
}

TEST_F(Shapes, RingsAreRoundInTheCoordinates) {
    for (int round = 0; round < 4; ++round) {
        ShapeQuery query = randomQuery(ShapeKind::Radial);
        query.shape.from[0] -= 300.37;
        const ImageShape& shape = query.shape;
        const auto ringOf = [&](double x, double y) {
            return std::hypot((x - shape.from[0]) * query.spacings[0].step,
                              (y - shape.from[1]) * query.spacings[1].step) /
                   std::min(query.spacings[0].step, query.spacings[1].step);
        };
        std::vector<std::vector<double>> rings(static_cast<std::size_t>(ringOf(shape.to[0], shape.to[1])) +
                                               1);
        forEachElement(query, 2, [&](double x, double y, double value) {
            const auto ring = static_cast<std::size_t>(std::lround(ringOf(x, y)));
            if (ring < rings.size() && !std::isnan(value)) rings[ring].push_back(value);
        });
        std::vector<double> means(rings.size());
        std::ranges::transform(rings, means.begin(), meanOf);
        EXPECT_THAT(measure(query).means, areNear(means));
    }
}

TEST_F(Shapes, ALineInterpolatesAcrossTilesAndAveragesItsWidth) {
    for (int round = 0; round < 12; ++round) {
        ShapeQuery query = randomQuery(ShapeKind::Line);
        query.spacings[0].step = query.spacings[1].step = 2;
        query.shape.width = 1 + round % 3 * 3;
        const auto [x0, y0] = query.shape.from;
        const double dx = query.shape.to[0] - x0;
        const double dy = query.shape.to[1] - y0;
        const double steps = std::max(std::abs(dx), std::abs(dy));
        const auto lastOn = [&](std::size_t side) {
            return static_cast<double>(query.spacings[side].extent - 1);
        };
        std::vector<double> means;
        for (int point = 0; point <= steps; ++point) {
            double sum = 0;
            double weights = 0;
            for (int parallel = 0; parallel < query.shape.width; ++parallel) {
                const double aside = (parallel - (query.shape.width - 1) / 2) / std::hypot(dx, dy);
                const double x = x0 + dx * point / steps - dy * aside;
                const double y = y0 + dy * point / steps + dx * aside;
                if (x < -0.5 || y < -0.5 || x > lastOn(0) + 0.5 || y > lastOn(1) + 0.5) continue;
                const std::array at{std::clamp(x, 0.0, lastOn(0)), std::clamp(y, 0.0, lastOn(1))};
                for (int corner = 0; corner < 4; ++corner) {
                    Coordinates element{2, 0, 0};
                    double weight = 1;
                    for (const std::size_t side : {0U, 1U}) {
                        const double index = std::floor(at[side]) + (corner >> side & 1);
                        weight *= 1 - std::abs(index - at[side]);
                        element[query.axes[side]] = static_cast<std::uint64_t>(index);
                    }
                    if (weight < 1e-12 || std::isnan(values_[ravel(element, kExtents)])) continue;
                    sum += weight * values_[ravel(element, kExtents)];
                    weights += weight;
                }
            }
            means.push_back(sum / weights);
        }
        const ShapeValues found = measure(query);
        EXPECT_THAT(found.means, testing::Pointwise(testing::NanSensitiveDoubleNear(1e-6), means));
        EXPECT_DOUBLE_EQ(found.step, 2 * std::hypot(dx, dy) / steps);
    }
}

TEST_F(Views, ALineTakesEvenStepsAlongAnUnevenAxis) {
    const Cut cut = write<double>({1, 3}, {0, 10, 40});
    const ShapeQuery query{cut, {1, 0}, {{{3, 2, {0, 0.5, 2}}, {1}}}, {ShapeKind::Line, {0, 0}, {2, 0}}};
    EXPECT_EQ(datasets::exportShape(Array::open(cut.source), query, {"mm"}, "").text,
              "distance (mm)\tmean\n0\t0\n2\t20\n4\t40\n");
}

TEST_F(Views, ARegionOfAStackWhoseAxisIsLastHasItsOwnCurve) {
    const Cut cut = write<std::int8_t>({2, 2, 2}, {1, 10, 2, 20, 3, 30, 6, 60});
    const ShapeQuery query{
        cut, {1, 0}, ImageSpacings{Spacing{2}, Spacing{2}}, {ShapeKind::Box, {1, 1}, {1, 0}}};
    EXPECT_EQ(datasets::exportShape(Array::open(cut.source), query, {}, "").text,
              "index\tmean\tstd\tmin\tmax\tsum\tcount\n0\t4\t2\t2\t6\t8\t2\n1\t40\t20\t20\t60\t80\t2\n");
}

TEST_F(Views, ARegionsExportKeepsEveryDigitOfTheStacksCoordinates) {
    const std::string file = folder_ / "times.h5";
    {
        const Id handle = createFile(file);
        writeDataset(handle, "/x", {3, 1, 1}, std::vector<float>{5, 6, 7});
        writeDataset(handle, "/=t", {3},
                     std::vector<std::int64_t>{0, 1'700'000'000'000'000'001, 1'700'000'000'000'000'002});
        const Id text = H5Tcopy(H5T_C_S1);
        ok(H5Tset_size(text, 6));
        writeAttribute(handle, "/x", "axes", text, {}, "=t:.:.");
    }
    for (const char* path : {"/x", "={/x} * 1"}) {
        const ShapeQuery query{{{file, path}, {{1, 2}, {0, 1}, {0, 1}}},
                               {2, 1},
                               ImageSpacings{Spacing{1}, Spacing{1}},
                               {ShapeKind::Box}};
        EXPECT_EQ(datasets::exportShape(Array::open(query.cut.source), query, {}, "").text,
                  "index\t\"'=t\"\tmean\tstd\tmin\tmax\tsum\tcount\n"
                  "1\t1700000000000000001\t6\t0\t6\t6\t6\t1\n"
                  "2\t1700000000000000002\t7\t0\t7\t7\t7\t1\n")
            << path;
    }
}

TEST_F(Views, ADamagedChunkIsAGapInARegionsCurveAndIsNotExported) {
    const Id creation = chunked({1, 4, 4});
    ok(H5Pset_fletcher32(creation));
    const Cut cut = write({3, 8, 8}, std::vector<std::int32_t>(192, 3), creation);
    damageChunk(cut, {1, 4, 0});
    const Array array = Array::open(cut.source);
    const ShapeQuery query{
        cut, {2, 1}, ImageSpacings{Spacing{8}, Spacing{8}}, {ShapeKind::Box, {1, 1}, {6, 6}}};
    const ShapeValues found = datasets::measureShape(array, query);
    EXPECT_THAT(found.means, areNear({3, NAN, 3}));
    EXPECT_THAT(found.problem, testing::HasSubstr("[1, 4, 0]"));
    EXPECT_THROW(datasets::exportShape(array, query, {}, ""), Error);
}

TEST_F(Views, TheMeanOfPhasesAroundTheWrapIsNotZero) {
    Cut cut = write<std::complex<float>>({1, 2}, {{-1, 0.25}, {-1, -0.25}});
    cut.part = ComplexPart::Phase;
    const ShapeQuery query{
        cut, {1, 0}, ImageSpacings{Spacing{2}, Spacing{1}}, {ShapeKind::Box, {0, 0}, {1, 0}}};
    EXPECT_DOUBLE_EQ(datasets::measureShape(Array::open(cut.source), query).statistics.mean, std::acos(-1.0));
}

TEST_F(Views, AShapeWithTooManyPointsIsAProblemAndIsNotExported) {
    const Cut cut = write<float>({2, 2}, {1, 2, 3, 4});
    const Array array = Array::open(cut.source);
    const ShapeQuery query{
        cut, {1, 0}, ImageSpacings{Spacing{2}, Spacing{2}}, {ShapeKind::Radial, {0, 0}, {1e9, 0}}};
    EXPECT_THAT(datasets::measureShape(array, query).problem, testing::HasSubstr("too many points"));
    const auto exportTo = [&](const std::string& name) {
        return [&, name] { return datasets::exportShape(array, query, {}, folder_ / name); };
    };
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "too many points", exportTo("out.csv")));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, ".csv", exportTo("out.h5")));
}

} // namespace
} // namespace h5prism::test
