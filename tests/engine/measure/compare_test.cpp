#include "engine/ops/compare/compare.hpp"
#include "engine/ops/compare/tally.hpp"
#include "engine/ops/measure/measurer.hpp"
#include "tests/engine/measure/tensors.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

#include <gmock/gmock.h>

#include <complex>
#include <random>

namespace h5prism::ops {
namespace {

using test::tensorOn;
using testing::ElementsAre;
using Exact = std::complex<long double>;

template <class T>
Exact exact(T value) {
    if constexpr (kIsComplex<T>) return Exact(value.re, value.im);
    else return static_cast<long double>(value);
}

template <class T>
T make(double re, double im) {
    if constexpr (kIsComplex<T>)
        return {static_cast<typename T::Part>(re), static_cast<typename T::Part>(im)};
    else return static_cast<T>(re);
}

/// The definition, plainly, in long double.
Differences expectedOf(const std::vector<Exact>& a, const std::vector<Exact>& b, Tolerance tolerance) {
    Differences expected;
    long double error = 0, reference = 0;
    for (std::uint64_t i = 0; i < a.size(); ++i) {
        const auto isNan = [](Exact z) { return std::isnan(z.real()) || std::isnan(z.imag()); };
        const bool finite = std::isfinite(std::norm(a[i]) + std::norm(b[i]));
        expected.nonFinite += finite ? 0 : 1;
        if (finite) reference += std::norm(b[i]);
        if (finite) error += std::norm(a[i] - b[i]);
        if (a[i] == b[i] || (isNan(a[i]) && isNan(b[i]))) continue;
        const double size = finite ? static_cast<double>(std::abs(a[i] - b[i])) : HUGE_VAL;
        if (size > expected.maxError && expected.mismatches == 0) expected.worst = Coordinates{i};
        expected.maxError = std::max(expected.maxError, size);
        if (finite && size <= tolerance.absolute + tolerance.relative * std::abs(b[i])) continue;
        if (size > expected.worstError) {
            expected.worstError = size;
            expected.worst = Coordinates{i};
        }
        if (expected.mismatches++ == 0) expected.firstMismatch = Coordinates{i};
        expected.lastMismatch = Coordinates{i};
    }
    expected.evm = error == 0 ? 0 : static_cast<double>(std::sqrt(error / reference));
    return expected;
}

class Compare : public test::OnEachDevice {
protected:
    template <class A, class B = A>
    static Differences of(const std::vector<A>& a, const std::vector<B>& b, Tolerance tolerance = {}) {
        return differences(tensorOn(GetParam(), a).view(), tensorOn(GetParam(), b).view(), tolerance);
    }

    /// With `odd` above 0, about one in that many values is NaN or infinite, on one side or both.
    template <class A, class B = A>
    static void checkRandom(double scale, unsigned odd = 0, std::size_t count = 40'001) {
        std::mt19937_64 random(count + odd);
        std::normal_distribution<double> normal;
        std::vector<A> a;
        std::vector<B> b;
        std::vector<Exact> exactA, exactB;
        for (std::size_t i = 0; i < count; ++i) {
            const bool special = odd != 0 && random() % odd == 0;
            const double re = special ? (odd > 100 && i % 2 == 0 ? HUGE_VAL : NAN) : normal(random) * scale;
            const double im = normal(random) * scale;
            const double error = i < 1500 || i % 3 == 0 ? 0 : normal(random) * scale / 16;
            a.push_back(special && odd > 100 && i % 3 == 0 ? make<A>(1, 1) : make<A>(re + error, im - error));
            b.push_back(make<B>(re, im));
            exactA.push_back(exact(a.back()));
            exactB.push_back(exact(b.back()));
        }
        for (const Tolerance tolerance : {Tolerance{}, Tolerance{0.093, 0.151 * scale}}) {
            const Differences expected = expectedOf(exactA, exactB, tolerance);
            test::forEachTarget(GetParam(), [&] {
                const Differences found = of(a, b, tolerance);
                EXPECT_EQ(std::tie(found.mismatches, found.nonFinite, found.firstMismatch, found.lastMismatch,
                                   found.worst),
                          std::tie(expected.mismatches, expected.nonFinite, expected.firstMismatch,
                                   expected.lastMismatch, expected.worst));
                EXPECT_DOUBLE_EQ(found.maxError, expected.maxError);
                EXPECT_NEAR(found.evm, expected.evm, 1e-12 * expected.evm);
            });
        }
    }
};
H5PRISM_ON_EACH_DEVICE(Compare);

TEST_P(Compare, MatchesValuesWorkedOutByHand) {
    const Differences found = of<Complex<float>, std::int8_t>({{6, 0}, {8, 1}, {0, 0}, {0, 0}}, {6, 8, 0, 0});
    EXPECT_EQ(found.mismatches, 1U);
    EXPECT_THAT(*found.worst, ElementsAre(1));
    EXPECT_EQ(found.rmsError, 0.5);
    EXPECT_DOUBLE_EQ(found.evm, 0.1);
    EXPECT_DOUBLE_EQ(found.snrDb, 20);
    // The tolerance includes its edge, and scales with the reference alone.
    EXPECT_EQ(of<double>({6, 4}, {4, 6}, {.relative = 0.25, .absolute = 0.5}).firstMismatch, Coordinates{0});
    EXPECT_EQ(of<double>({6, 4}, {4, 6}, {.relative = 0.25, .absolute = 0.5}).mismatches, 1U);
}

TEST_P(Compare, TakesNanForEqualOnlyToNan) {
    const Differences same = of<double>({NAN, INFINITY, -0.0, 1}, {NAN, INFINITY, 0, 1});
    EXPECT_EQ(same.mismatches, 0U);
    EXPECT_FALSE(same.worst);
    EXPECT_EQ(same.snrDb, HUGE_VAL);
    const Differences other = of<double>({1, NAN, INFINITY, 1}, {2, 1, -INFINITY, INFINITY}, {1e9, 1e9});
    EXPECT_EQ(other.mismatches, 3U);
    EXPECT_THAT(*other.worst, ElementsAre(1));
    EXPECT_EQ(other.evm, 0.5);
    EXPECT_EQ(of<float>({}, {}).mismatches, 0U);
}

TEST_P(Compare, Tells64BitIntegersApart) {
    constexpr std::int64_t kEdge = 1LL << 53;
    const Differences many = of(std::vector(99, UINT64_MAX), std::vector(99, UINT64_MAX - 1));
    EXPECT_EQ(many.mismatches, 99U);
    EXPECT_DOUBLE_EQ(many.evm, 0x1p-64);
    EXPECT_EQ(of<std::int64_t>({INT64_MAX, INT64_MIN}, {INT64_MAX - 1, INT64_MIN + 3}).maxError, 3);
    EXPECT_EQ((of<std::int64_t, double>({kEdge + 1, kEdge, -1}, {0x1p53, 0x1p53, -1 + 1e-16}).mismatches),
              2U);
    EXPECT_EQ((of<std::uint64_t, std::int64_t>({UINT64_MAX, INT64_MAX}, {-1, INT64_MAX}).mismatches), 1U);
    EXPECT_EQ((of<std::uint64_t, Complex<float>>({UINT64_MAX}, {{0x1p64F, 0}}).maxError), 1);
}

TEST_P(Compare, AgreesWithTheDefinitionOnAnyTypes) {
    checkRandom<float>(1);
    checkRandom<double>(1, 5);
    checkRandom<float, double>(1, 2000);
    checkRandom<Complex<float>>(1e30, 5);
    checkRandom<Complex<double>>(1, 2000);
    checkRandom<Complex<std::int16_t>, float>(1000);
    checkRandom<std::int64_t, std::int32_t>(1e8);
    checkRandom<std::int64_t>(1e18);
    if (GetParam().isGpu()) checkRandom<std::int32_t, float>(1e6, 0, 8'500'000); // Two runs.
}

TEST_P(Compare, NeitherOverflowsNorUnderflows) {
    checkRandom<double>(1e300, 0, 3000);
    checkRandom<Complex<double>>(1e300, 0, 3000);
    checkRandom<double>(1e-300, 0, 3000);
    checkRandom<Complex<double>>(1e-300, 0, 3000);
    EXPECT_EQ(of<double>({1.5e308, 7 * 5e-324}, {-1.5e308, 2 * 5e-324}, {.relative = 1.9}).mismatches, 2U);
    EXPECT_EQ(of<double>({1.5e308, 7 * 5e-324}, {-1.5e308, 2 * 5e-324}, {.relative = 2.4}).mismatches, 1U);
}

TEST_P(Compare, TakesMarkedIntegersForMissing) {
    std::vector<std::int64_t> a(3000, 1LL << 60);
    std::vector<std::int64_t> b = a;
    for (std::size_t i = 0; i < a.size(); i += 3) std::tie(a[i], b[i]) = std::pair(7, 8);
    a[1] += 1;
    b[2999] = 8;
    device::OwnedTensor left = tensorOn(GetParam(), a);
    device::OwnedTensor right = tensorOn(GetParam(), b);
    const Context context(GetParam());
    const Differences found =
        toDifferences(Measurer(context).run(Comparison(left.descriptor(), right.descriptor()).withMarks(7, 8),
                                            {left.view().data, right.view().data}),
                      {a.size()});
    EXPECT_THAT((std::array{found.mismatches, found.missing, found.firstMismatch->at(0), found.worst->at(0)}),
                ElementsAre(2, 1001, 1, 2999));
}

TEST_P(Compare, WritesTheDifferenceOfATransposedTensor) {
    constexpr std::uint64_t kSide = 211;
    std::vector<Complex<float>> values(kSide * kSide);
    for (std::uint64_t row = 0; row < kSide; ++row) {
        for (std::uint64_t column = 0; column < kSide; ++column)
            values[row * kSide + column] = make<Complex<float>>(row, 2 * column);
    }
    device::OwnedTensor square = tensorOn(GetParam(), values, {kSide, kSide});
    device::OwnedTensor difference(GetParam(), DType::Complex128, {kSide, kSide});
    const Context context(GetParam());
    const Comparison comparison(square.descriptor(), square.descriptor().permuted({1, 0}));
    const auto tally =
        Measurer(context).run(comparison, {square.view().data, square.view().data, difference.view().data});
    EXPECT_THAT(*toDifferences(tally, {kSide, kSide}).worst, ElementsAre(0, kSide - 1));
    const HostTensor found = device::copyToHost(difference.view());
    for (std::uint64_t i = 0; i < values.size(); ++i) {
        const double apart = values[i].re - values[i].im / 2;
        ASSERT_EQ(found.values<Complex<double>>()[i], (Complex<double>{apart, -2 * apart})) << i;
    }
}

TEST_P(Compare, RefusesOtherShapesAndBadTolerances) {
    EXPECT_TRUE(test::failsWith(Status::TensorMismatch, "shape 1", [] { return of<float>({1, 2}, {1}); }));
    EXPECT_TRUE(
        test::failsWith(Status::InvalidArgument, "relative", [] { return of<float>({1}, {1}, {-1, 0}); }));
    EXPECT_TRUE(
        test::failsWith(Status::InvalidArgument, "absolute", [] { return of<float>({1}, {1}, {0, NAN}); }));
}

} // namespace
} // namespace h5prism::ops
