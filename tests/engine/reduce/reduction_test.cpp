#include "engine/device/buffer.hpp"
#include "engine/ops/reduce/reduction.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/reference_sums.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace h5prism::test {
namespace {

using ops::Reduction;
using testing::ElementsAre;

class Reduce : public OnEachDevice {
protected:
    /// Runs a reduction of `input`, which lies somewhere in `memory`, with that layout on the device.
    static std::vector<HostTensor> reduce(std::span<const std::byte> memory, const ConstTensor& input,
                                          const std::vector<Axes>& axisSets,
                                          const ops::ReductionOptions& options = {},
                                          const ops::Preference& preference = {},
                                          std::optional<DType> type = {}) {
        device::Stream stream(GetParam());
        const device::Memory copy(GetParam(), memory.size());
        device::copyBytes(copy.data(), GetParam(), memory.data(), Device::cpu(), memory.size(), stream);
        Reduction::Operands operands{copy.data() +
                                     (static_cast<const std::byte*>(input.data) - memory.data())};
        std::vector<Reduction::Output> outputs;
        std::vector<device::OwnedTensor> owned;
        for (const Axes& axes : axisSets) {
            const auto layout =
                outputs.size() == 1 ? TensorDescriptor::columnMajor : TensorDescriptor::rowMajor;
            outputs.push_back(
                {axes, layout(type.value_or(ops::reducedType(input.dtype(), options.op)),
                              ops::reducedExtents(input.extents(), axes), 1 + outputs.size() % 3)});
            operands.outputs.push_back(owned.emplace_back(GetParam(), outputs.back().descriptor).view().data);
            device::fillBytes(operands.outputs.back().data(), GetParam(), 0x7b,
                              outputs.back().descriptor.spanBytes(), stream);
        }
        const ops::Plan plan(ops::Context(GetParam()), Reduction(input.descriptor, outputs, options),
                             preference);
        const device::Memory workspace(GetParam(), plan.workspaceBytes());
        plan.execute(operands, {workspace.data(), workspace.size()}, stream);
        stream.synchronize();
        std::vector<HostTensor> results(owned.size());
        std::ranges::transform(owned, results.begin(), [](const device::OwnedTensor& output) {
            return device::copyToHost(output.view());
        });
        return results;
    }

    template <class T>
    static HostTensor total(const std::vector<T>& values, const ops::ReductionOptions& options = {},
                            std::optional<DType> type = {}) {
        const ConstTensor input{TensorDescriptor::rowMajor(kDTypeOf<T>, {values.size()}), values.data()};
        return std::move(reduce(std::as_bytes(std::span(values)), input, {{0}}, options, {}, type)[0]);
    }

    static void checkRandomCase(std::mt19937_64& random, DType dtype, std::size_t rank,
                                std::uint64_t elements, bool eachAxis) {
        const auto layout = random() % 4 == 0 ? TensorDescriptor::columnMajor : TensorDescriptor::rowMajor;
        const TensorDescriptor whole =
            layout(dtype, randomExtents(random, rank, elements), random() % 3 == 0 ? 8 : 1);
        const ops::ReductionOptions options{eachAxis ? ReduceOp::Sum
                                                     : kReduceOps.at(random() % (isComplex(dtype) ? 2 : 4)),
                                            random() % 3 == 0};
        const std::vector<std::byte> memory =
            randomElements(random, dtype, whole.spanBytes() / byteSize(dtype), random() % 3 == 0 ? 0.002 : 0);
        ConstTensor input{whole, memory.data()};
        if (dtype != DType::Bit && random() % 3 == 0)
            input = input.sliced(randomSelection(random, whole.extents()));

        std::vector<Axes> axisSets;
        for (std::size_t axis = 0; eachAxis && axis < input.descriptor.rank(); ++axis)
            axisSets.push_back({axis});
        while (!eachAxis && axisSets.size() < 2)
            axisSets.push_back(randomAxes(random, input.descriptor.rank()));
        const bool overflows =
            options.op == ReduceOp::Sum && (dtype == DType::Int64 || dtype == DType::UInt64);
        const auto results = reduce(memory, input, axisSets, options, {},
                                    overflows ? std::optional(DType::Float64) : std::nullopt);
        for (std::size_t i = 0; i < results.size(); ++i) {
            ASSERT_TRUE(isReductionOf(results[i].view(), input, axisSets[i], options.op, options.skipNan))
                << reduceOpName(options.op) << " of " << input.descriptor.text() << " over "
                << testing::PrintToString(axisSets[i]);
        }
    }
};
H5PRISM_ON_EACH_DEVICE(Reduce);

TEST_P(Reduce, AgreesWithThePlainWayForAnyTypeRankAndStrides) {
    std::mt19937_64 random(1);
    for (std::size_t trial = 0; trial < 1200 && !HasFailure(); ++trial) {
        checkRandomCase(random, allDTypes()[trial % allDTypes().size()], random() % 7,
                        trial % 29 == 0 ? 100'000 : 1 + random() % 4000, false);
    }
}

TEST_P(Reduce, SumsAlongEachAxisAgreeWithThePlainWay) {
    std::mt19937_64 random(2);
    for (std::size_t trial = 0; trial < (GetParam().isGpu() ? 960 : 240) && !HasFailure(); ++trial) {
        checkRandomCase(random, allDTypes()[trial % allDTypes().size()],
                        trial % 5 == 0 ? 2 + random() % 4 : 3, trial % 13 == 0 ? 700'000 : 20'000, true);
    }
}

TEST_P(Reduce, TakesTheHighestRank) {
    std::mt19937_64 random(3);
    Extents extents(kMaxRank, 1);
    for (std::size_t axis = 0; axis < kMaxRank; axis += 3) extents[axis] = 2;
    const std::vector<std::byte> memory = randomElements(random, DType::Complex64, elementCount(extents));
    const ConstTensor input{TensorDescriptor::rowMajor(DType::Complex64, extents), memory.data()};
    const Axes axes{0, 1, 6, 12, 18, 24, 30};
    EXPECT_TRUE(isReductionOf(reduce(memory, input, {axes})[0].view(), input, axes, ReduceOp::Sum, false));
}

TEST_P(Reduce, IntegerSumsAreExactAndNeverWrap) {
    constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
    EXPECT_THAT(total<std::int64_t>({kMost, kMost, -kMost, -2}).values<std::int64_t>(),
                ElementsAre(kMost - 2));
    EXPECT_TRUE(failsWith(Status::ValueOutOfRange, "int64", [] { return total<std::int64_t>({kMost, 1}); }));
    EXPECT_THAT(total<std::int64_t>({kMost, 1}, {}, DType::Float64).values<double>(), ElementsAre(0x1p63));
    const std::vector<std::uint32_t> many((1U << 22) + 1, 0xffffffffU); // Past what a double holds.
    EXPECT_THAT(total(many).values<std::uint64_t>(), ElementsAre(many.size() * 0xffffffffULL));
}

TEST_P(Reduce, NarrowLanesHoldTheLargestIntegers) {
    const auto check = []<class T>(T value) {
        for (const Extents& extents : {Extents{70'001, 17}, {3, 600'001}, {300, 100}}) {
            const std::vector<T> values(elementCount(extents), value);
            const ConstTensor input{TensorDescriptor::rowMajor(kDTypeOf<T>, extents), values.data()};
            const auto sums =
                reduce(std::as_bytes(std::span(values)), input, {{0}, {1}}, {}, {}, DType::Float64);
            for (const std::size_t axis : {0, 1}) {
                const auto expected = static_cast<double>(static_cast<Int128>(value) * extents[axis]);
                EXPECT_EQ(std::ranges::count(sums[axis].template values<double>(), expected),
                          extents[1 - axis])
                    << input.descriptor.text() << " over " << axis;
            }
        }
    };
    std::apply(
        [&](auto... values) { (check(values), ...); },
        std::tuple<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int64_t, std::uint64_t>(
            INT8_MIN, UINT8_MAX, INT16_MIN, UINT16_MAX, INT64_MIN + 1, UINT64_MAX));
}

TEST_P(Reduce, MinAndMaxTellEveryNanFromInfinity) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    for (const std::uint32_t nan : {0x7f800001U, 0x7fffffffU, 0xff800001U, 0xffffffffU}) {
        std::vector<float> values(50, 1);
        values[3] = kInfinity;
        values[20] = std::bit_cast<float>(nan);
        values[49] = -kInfinity;
        for (const ReduceOp op : {ReduceOp::Min, ReduceOp::Max}) {
            EXPECT_THAT(total(values, {op}).values<float>(), ElementsAre(testing::IsNan()));
            EXPECT_THAT(total(values, {op, true}).values<float>(),
                        ElementsAre(op == ReduceOp::Min ? -kInfinity : kInfinity));
            EXPECT_THAT(total(std::vector(50, values[20]), {op, true}).values<float>(),
                        ElementsAre(testing::IsNan()));
        }
    }
}

TEST_P(Reduce, LongFloatSumsKeepTheirAccuracyInAnyLayout) {
    const std::vector<double> tenths(12'000'000, 0.1); // Added in a row, these drift by 2e-10.
    const std::vector<std::pair<TensorDescriptor, Axes>> cases{
        {TensorDescriptor::rowMajor(DType::Float64, {12'000'000}), {0}},
        {TensorDescriptor::rowMajor(DType::Float64, {4'000'000, 3}), {0}},
        {TensorDescriptor::rowMajor(DType::Float64, {300'000, 40}), {0}},
        {TensorDescriptor::rowMajor(DType::Float64, {3'000'000, 2, 2}), {0, 2}},
        {{DType::Float64, {6'000'000}, {2}}, {0}},
        {{DType::Float64, {1000, 1'000'000}, {0, 1}}, {0, 1}},
    };
    for (const auto& [layout, axes] : cases) {
        const HostTensor sums =
            std::move(reduce(std::as_bytes(std::span(tenths)), {layout, tenths.data()}, {axes})[0]);
        const std::uint64_t terms = layout.size() / sums.values<double>().size();
        const double expected = 0.1 * static_cast<double>(terms);
        for (const double sum : sums.values<double>())
            ASSERT_NEAR(sum, expected, 2e-13 * expected) << layout.text();
    }
}

TEST_P(Reduce, NoValuesGiveZeroNanOrAnError) {
    EXPECT_THAT(total<float>({}).values<double>(), ElementsAre(0));
    EXPECT_THAT(total<std::int8_t>({}).values<std::int64_t>(), ElementsAre(0));
    EXPECT_TRUE(std::isnan(total<std::int8_t>({}, {ReduceOp::Mean}).values<double>()[0]));
    EXPECT_TRUE(std::isnan(total<float>({}, {ReduceOp::Max}).values<float>()[0]));
    EXPECT_TRUE(std::isnan(total<float>({NAN}, {ReduceOp::Min, true}).values<float>()[0]));
    EXPECT_TRUE(
        failsWith(Status::InvalidArgument, "no min", [] { return total<std::int8_t>({}, {ReduceOp::Min}); }));
    EXPECT_TRUE(failsWith(Status::UnsupportedDatatype, "no max",
                          [] { return total<Complex<float>>({{1, 2}}, {ReduceOp::Max}); }));
}

TEST_P(Reduce, OppositeInfinitiesMakeNanEvenWhenNanIsSkipped) {
    std::vector<float> values(300'000, 1);
    values[5] = INFINITY;
    EXPECT_THAT(total(values, {ReduceOp::Sum, true}).values<double>(), ElementsAre(INFINITY));
    values[6] = -INFINITY;
    EXPECT_TRUE(std::isnan(total(values, {ReduceOp::Sum, true}).values<double>()[0]));
}

TEST_P(Reduce, AMeanThatFitsNeitherOverflowsNorVanishes) {
    for (const double value : {0x1.8p1023, -0x1p1023, std::numeric_limits<double>::denorm_min()}) {
        EXPECT_THAT(total(std::vector(1U << 16, value), {ReduceOp::Mean}).values<double>(),
                    ElementsAre(value));
    }
}

TEST_P(Reduce, EveryRunGivesTheSameBits) {
    std::mt19937_64 random(4);
    const std::vector<std::byte> memory = randomElements(random, DType::Float64, 130 * 131 * 132);
    const ConstTensor input{TensorDescriptor::rowMajor(DType::Float64, {130, 131, 132}), memory.data()};
    const auto first = reduce(memory, input, {{0}, {1}, {2}, {0, 1, 2}});
    for (int run = 0; run < 5; ++run) {
        const auto again = reduce(memory, input, {{0}, {1}, {2}, {0, 1, 2}});
        for (std::size_t i = 0; i < first.size(); ++i)
            ASSERT_TRUE(std::ranges::equal(first[i].bytes(), again[i].bytes()));
    }
}

TEST_P(Reduce, EachInstructionSetAgreesWithThePlainWay) {
    if (GetParam().isGpu()) GTEST_SKIP() << "Only the CPU has several";
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        std::mt19937_64 random(5);
        for (std::size_t trial = 0; trial < 240; ++trial)
            checkRandomCase(random, allDTypes()[trial % allDTypes().size()], 2, 3000, false);
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(ReductionPlan, RefusesOutputsThatDoNotFit) {
    const auto describe = [](const Axes& axes, const TensorDescriptor& output) {
        return Reduction(TensorDescriptor::rowMajor(DType::Float32, {2, 3}), {{axes, output}});
    };
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "must have 3",
                          [&] { return describe({0}, TensorDescriptor::rowMajor(DType::Float64, {2})); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "float64",
                          [&] { return describe({0}, TensorDescriptor::rowMajor(DType::Float32, {3})); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "no axis 2", [&] { return describe({2}, {}); }));
    EXPECT_TRUE(failsWith(Status::InvalidTensorDescriptor, "stride",
                          [&] { return describe({0}, {DType::Float64, {3}, {0}}); }));
}

class PitchedSums : public OnGpu {};

TEST_F(PitchedSums, ComeFromOnePassOverACallersOwnBuffer) {
    using namespace device;
    const HostBuffer<float, 3> host({37, 50, 99});
    std::iota(host.data(), host.data() + 37 * 50 * 99, 0.5F);
    const DeviceBuffer<float, 3> volume(host.extents());
    copy(volume.view(), host.view());
    const std::array sums{DeviceBuffer<double, 2>({50, 99}), DeviceBuffer<double, 2>({37, 99}),
                          DeviceBuffer<double, 2>({37, 50})};
    Stream stream(Device::gpu());
    ops::sumAlongEachAxis(volume.tensor(), {sums[0].tensor(), sums[1].tensor(), sums[2].tensor()}, stream);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        EXPECT_TRUE(isReductionOf(copyToHost(sums.at(axis).tensor()).view(), host.tensor(), {axis},
                                  ReduceOp::Sum, false));
    }
}

} // namespace
} // namespace h5prism::test
