#include "engine/ops/measure/measurer.hpp"
#include "engine/ops/stats/bins.hpp"
#include "engine/ops/stats/summary.hpp"
#include "tests/engine/measure/tensors.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cfloat>
#include <cstring>
#include <random>

namespace h5prism::ops {
namespace {

using test::tensorOn;
using testing::ElementsAre;

class Stats : public test::OnEachDevice {
protected:
    template <class T>
    static Statistics of(const std::vector<T>& values, const Extents& extents = {}) {
        return statistics(tensorOn(GetParam(), values, extents).view());
    }

    /// Against two plain passes in long double, which holds every value exactly.
    template <class T>
    static void expectRight(const std::vector<T>& values, const Statistics& found) {
        std::vector<long double> finite;
        for (const T value : values) {
            if (std::isfinite(static_cast<double>(value))) finite.push_back(value);
        }
        ASSERT_EQ(found.count, finite.size());
        EXPECT_EQ(found.nan + found.positiveInfinity + found.negativeInfinity, values.size() - finite.size());
        EXPECT_EQ(std::int64_t(found.nan),
                  std::ranges::count_if(values, [](T value) { return std::isnan(value); }));
        EXPECT_EQ(std::int64_t(found.zeros), std::ranges::count(finite, 0));
        if (finite.empty()) return;
        const auto [low, high] = std::ranges::minmax(finite);
        EXPECT_THAT(found.min->at, ElementsAre(std::ranges::find(values, low) - values.begin()));
        EXPECT_THAT(found.max->at, ElementsAre(std::ranges::find(values, high) - values.begin()));
        EXPECT_EQ(found.min->value, static_cast<double>(low));
        EXPECT_EQ(found.max->value, static_cast<double>(high));

        const auto count = static_cast<long double>(finite.size());
        long double sum = 0, magnitudes = 0, aboveLow = 0, squares = 0;
        for (const long double value : finite) {
            sum += value;
            magnitudes += std::abs(value);
            aboveLow += value - low;
        }
        for (const long double value : finite) squares += std::pow(value - low - aboveLow / count, 2);
        EXPECT_LE(std::abs(found.mean - sum / count), 1e-12 * magnitudes / count);
        EXPECT_LE(std::abs(found.deviation - std::sqrt(squares / count)), 1e-10 * std::sqrt(squares / count));

        const long double width = found.histogram.width;
        const long double first = std::floor(low / width);
        std::vector<std::uint64_t> counts(static_cast<std::size_t>(std::floor(high / width) - first + 1));
        for (const long double value : finite)
            ++counts[static_cast<std::size_t>(std::floor(value / width) - first)];
        EXPECT_EQ(found.histogram.counts, counts);
        EXPECT_EQ(found.histogram.start, first * width);
    }

    template <class T, class Draw>
    static void checkRandom(const Draw& draw) {
        std::mt19937_64 random(7);
        for (const std::size_t count : {1, 255, 513, 70'001}) {
            std::vector<T> values(count);
            for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(draw(random, i));
            test::forEachTarget(GetParam(), [&] { expectRight(values, of(values)); });
        }
    }
};
H5PRISM_ON_EACH_DEVICE(Stats);

double noise(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; }

TEST_P(Stats, MatchValuesWorkedOutByHand) {
    const Statistics found = of<float>({2, 4, NAN, 4, 4, 5, -INFINITY, 5, 7, 9, INFINITY, INFINITY}, {3, 4});
    EXPECT_EQ(found.count, 8U);
    EXPECT_EQ(found.mean, 5);
    EXPECT_EQ(found.deviation, 2);
    EXPECT_THAT(found.max->at, ElementsAre(2, 1));
    EXPECT_EQ(found.min->text, "2");
    EXPECT_THAT((std::array{found.nan, found.positiveInfinity, found.negativeInfinity}),
                ElementsAre(1, 2, 1));
    EXPECT_EQ(found.histogram.width, 1.0 / 32);
    EXPECT_THAT(of<std::int8_t>({-1, 2, 2, 0}).histogram.counts, ElementsAre(1, 1, 0, 2));
}

TEST_P(Stats, OfNoFiniteValuesHaveNoExtremes) {
    for (const std::vector<double>& values : {std::vector<double>{}, std::vector<double>(600, NAN)}) {
        const Statistics found = of(values);
        EXPECT_EQ(found.nan, values.size());
        EXPECT_FALSE(found.min || found.max);
        EXPECT_TRUE(std::isnan(found.mean) && std::isnan(found.deviation) && found.histogram.counts.empty());
    }
}

TEST_P(Stats, AgreeWithPlainPassesOnAnyValues) {
    const auto special = [](std::mt19937_64& random, std::size_t /*i*/) {
        return std::array<double, 8>{NAN, INFINITY, -INFINITY, 0.0, -0.0, noise(random), 3, -2}[random() % 8];
    };
    checkRandom<float>(special);
    checkRandom<double>(special);
    checkRandom<std::uint16_t>([](auto& random, auto /*i*/) { return random(); });
    checkRandom<std::int32_t>([](auto& random, auto /*i*/) { return random(); });
    checkRandom<float>([](auto& /*random*/, auto /*i*/) { return 0.1; });
    checkRandom<float>(
        [](auto& random, auto i) { return i < 40'000 ? 0 : noise(random) * std::exp2(i * 0.001); });
}

TEST_P(Stats, AreStableAtALargeOffsetOrWithAnOutlier) {
    checkRandom<double>([](auto& random, auto /*i*/) { return 1e15 + noise(random); });
    checkRandom<double>([](auto& random, auto i) { return i == 0 ? 0 : 1e9 + noise(random); });
    checkRandom<float>([](auto& random, auto i) { return i == 50'000 ? 9.97e36 : noise(random) - 2; });
}

TEST_P(Stats, NeitherOverflowNorUnderflow) {
    checkRandom<double>([](auto& random, auto /*i*/) { return noise(random) * DBL_MAX; });
    checkRandom<double>([](auto& random, auto /*i*/) { return noise(random) * 1e-300; });
    checkRandom<double>(
        [](auto& random, auto i) { return i % 60'000 == 300 ? 1e300 : noise(random) * 1e-300; });
    checkRandom<float>([](auto& random, auto /*i*/) { return noise(random) * 1e-43; });
    std::vector<double> subnormal(700);
    for (std::size_t i = 0; i < subnormal.size(); ++i)
        subnormal[i] = static_cast<double>(i % 7) * DBL_TRUE_MIN;
    EXPECT_EQ(of(subnormal).histogram.counts, std::vector<std::uint64_t>(7, 100));
    EXPECT_EQ(of(subnormal).deviation, 2 * DBL_TRUE_MIN);
}

TEST_P(Stats, KeepEveryDigitOf64BitIntegers) {
    checkRandom<std::int64_t>([](auto& random, auto /*i*/) { return random(); });
    checkRandom<std::uint64_t>([](auto& random, auto /*i*/) { return random(); });
    checkRandom<std::uint64_t>([](auto& random, auto /*i*/) { return random() % 5; });
    checkRandom<std::int64_t>(
        [](auto& random, auto /*i*/) { return INT64_MIN + std::int64_t(random() % 1000); });
    checkRandom<std::int64_t>([](auto& /*random*/, auto /*i*/) { return INT64_MAX; });
    const Statistics found = of<std::uint64_t>({UINT64_MAX - 2, UINT64_MAX});
    EXPECT_EQ(found.min->text, "18446744073709551613");
    EXPECT_EQ(found.deviation, 1);
}

TEST_P(Stats, TakeAPartOfComplexValuesInAnyLayout) {
    device::OwnedTensor grid =
        tensorOn<Complex<std::int16_t>>(GetParam(), {{3, 4}, {0, -13}, {0, 0}, {6, 8}}, {2, 2});
    const Statistics magnitudes = statistics(grid.view().permuted({1, 0}));
    EXPECT_EQ(magnitudes.mean, 7);
    EXPECT_THAT(magnitudes.max->at, ElementsAre(1, 0));
    EXPECT_EQ(statistics(grid.view(), ComplexPart::Imag).min->value, -13);
}

TEST_P(Stats, MergeSeveralRunsAndRepeatBitForBit) {
    std::mt19937_64 random(3);
    std::vector<std::int16_t> values(GetParam().isGpu() ? 17'000'000 : 300'000);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<std::int16_t>(random() % (1 + i / 600));
    const Statistics found = of(values);
    expectRight(values, found);
    EXPECT_EQ(of(values).deviation, found.deviation);
}

TEST_P(Stats, LeaveOutMarkedValuesAndCountIntoChosenBins) {
    const auto check = [&]<class T>(T mark) {
        std::mt19937_64 random(9);
        std::vector<T> values(70'001);
        for (T& value : values) value = random() % 5 == 0 ? mark : static_cast<T>(1 + random() % 100);
        const auto countOf = [&](int low, int high) {
            return static_cast<std::uint64_t>(std::ranges::count_if(
                values, [&](T value) { return value != mark && value >= T(low) && value <= T(high); }));
        };
        Sampling sampling{.mark = 0};
        std::memcpy(&*sampling.mark, &mark, sizeof mark);
        device::OwnedTensor tensor = tensorOn(GetParam(), values);
        for (const std::size_t bins : {2, 8192}) {
            BinCounter counter({21, 64.0L / bins, std::vector<std::uint64_t>(bins), 21, 85}, kDTypeOf<T>,
                               sampling, GetParam());
            counter.add(tensor.view());
            std::vector<std::uint64_t> expected(bins + 2);
            for (int value = 1; value <= 100; ++value)
                expected[value < 21   ? 0
                         : value > 85 ? bins + 1
                                      : 1 + std::min((value - 21) * bins / 64, bins - 1)] +=
                    countOf(value, value);
            EXPECT_EQ(counter.total().counts, expected);
        }
        sampling.low = 11;
        sampling.high = 90;
        const Context context(GetParam());
        test::forEachTarget(GetParam(), [&] {
            const Statistics found = toStatistics(
                Measurer(context).run(Summarization(tensor.descriptor(), sampling), {tensor.view().data}),
                kDTypeOf<T>, {values.size()});
            EXPECT_THAT((std::array{found.count, found.negativeInfinity, found.positiveInfinity,
                                    found.missing, found.nan, found.zeros}),
                        ElementsAre(countOf(11, 90), countOf(1, 10), countOf(91, 100),
                                    values.size() - countOf(1, 100), 0, 0));
            EXPECT_EQ(found.min->text + ' ' + found.max->text, "11 90");
            EXPECT_EQ(found.histogram.counts.back(), countOf(90, 90));
        });
    };
    check(std::int16_t{50});
    check(std::uint32_t{0});
    check(std::int64_t{INT64_MIN});
    check(std::uint64_t{UINT64_MAX});
    check(missingValue<float>());
    check(missingValue<double>());
}

TEST_P(Stats, RefuseTooLittleWorkspace) {
    const Context context(GetParam());
    const auto plan = context.plan(Summarization(TensorDescriptor::rowMajor(DType::Int8, {9})));
    device::Stream stream(GetParam());
    EXPECT_TRUE(
        test::failsWith(Status::InsufficientWorkspace, "runs", [&] { plan->execute({}, {}, stream); }));
}

} // namespace
} // namespace h5prism::ops
