// Every job takes every kind of array: tensors in memory and reductions as well as datasets.

#include "engine/datasets/contract/contract.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/measure/compare.hpp"
#include "engine/datasets/measure/stats.hpp"
#include "engine/datasets/reduced_array.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/device/copy.hpp"
#include "engine/stream/traverse.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/reference_sums.hpp"

#include <gmock/gmock.h>

namespace h5prism::test {
namespace {

using datasets::IntegerSums;
using stream::Array;
using testing::ElementsAre;

constexpr std::array kOps{ReduceOp::Sum, ReduceOp::Mean, ReduceOp::Min, ReduceOp::Max};
constexpr std::array kTypes{DType::Int8,    DType::UInt16,  DType::Int32,
                            DType::Float16, DType::Float32, DType::Float64};

template <class T>
ConstTensor tensorOf(const std::vector<T>& values, Extents extents) {
    return {TensorDescriptor::rowMajor(kDTypeOf<T>, std::move(extents)), values.data()};
}

class ArrayKinds : public OnEachDevice {
protected:
    static Job job(std::uint64_t memory = 0) { return {{GetParam(), memory}}; }
    static HostTensor valuesOf(const Array& array) {
        HostTensor values(array.dtype(), array.extents());
        stream::readInto(array, values.view(), job());
        return values;
    }
};
H5PRISM_ON_EACH_DEVICE(ArrayKinds);

TEST_P(ArrayKinds, ASliceOfATensorIsSummedOnEitherDeviceWhereverItLies) {
    std::mt19937_64 random(11);
    for (std::size_t trial = 0; trial < 120; ++trial) {
        const DType dtype = kTypes.at(trial % kTypes.size());
        const Extents extents = randomExtents(random, 1 + trial % 4, 20'000);
        const std::vector<std::byte> bytes = randomElements(random, dtype, elementCount(extents));
        const ConstTensor onHost{TensorDescriptor::rowMajor(dtype, extents), bytes.data()};
        const device::OwnedTensor copy =
            device::copyTo(random() % 2 == 0 ? GetParam() : Device::cpu(), onHost);
        const Selection slice = randomSelection(random, extents);
        const ConstTensor expected = onHost.sliced(slice);
        if (expected.descriptor.size() == 0) continue;
        const Axes axes = randomAxes(random, expected.extents().size());
        const ReduceOp op = kOps.at(random() % kOps.size());

        Job anywhere = job(random() % 2 == 0 ? 0 : 1U << 16);
        if (random() % 3 == 0) anywhere.settings.device = Device::cpu();
        const datasets::Sums sums =
            datasets::sum(Array::of(copy.view()).sliced(slice), {{axes}, op}, anywhere);
        ASSERT_TRUE(isReductionOf(sums.results[0].view(), expected, axes, op, false)) << trial;
    }
}

TEST_P(ArrayKinds, AnySliceOfAReducedArrayIsTheReductionOfThatSlice) {
    std::mt19937_64 random(12);
    for (std::size_t trial = 0; trial < 120; ++trial) {
        const DType dtype = kTypes.at(trial % kTypes.size());
        const Extents extents = randomExtents(random, 2 + trial % 3, 3'000);
        if (elementCount(extents) == 0) continue;
        const std::vector<std::byte> bytes = randomElements(random, dtype, elementCount(extents));
        const ConstTensor input{TensorDescriptor::rowMajor(dtype, extents), bytes.data()};
        const std::size_t axis = random() % extents.size();
        const ReduceOp op = kOps.at(random() % kOps.size());
        const Array all =
            datasets::reduced(Array::of(input), {axis}, {op}, IntegerSums::Exact, 20 + random() % 300);

        Selection slice = randomSelection(random, all.extents());
        const HostTensor values = valuesOf(all.sliced(slice));
        if (values.bytes().empty()) continue;
        const auto place =
            slice.insert(slice.begin() + static_cast<std::ptrdiff_t>(axis), {0, extents[axis]});
        const auto kept =
            static_cast<std::size_t>(std::ranges::count(slice.begin(), place, false, &Range::dropped));
        ASSERT_TRUE(isReductionOf(values.view(), input.sliced(slice), {kept}, op, false)) << trial;
    }
}

TEST_P(ArrayKinds, MissingValuesAreLeftOutOfAReductionOfAReduction) {
    // Two planes of 2 x 3, in which -1 is missing. The last column has no value at all.
    const std::vector<std::int16_t> values{5, -1, -1, 1, 2, -1, -1, -1, -1, 30, 4, -1};
    const Array input = Array::of(tensorOf(values, {2, 2, 3}), 0xffff);
    const Array sums = datasets::reduced(input, {1}, {ReduceOp::Sum}, IntegerSums::Exact, 2);
    const Array least = datasets::reduced(sums, {0}, {ReduceOp::Min}, IntegerSums::Exact, 2);
    ASSERT_TRUE(least.missingMark());
    EXPECT_THAT(valuesOf(least).values<std::int64_t>(),
                ElementsAre(6, 2, static_cast<std::int64_t>(*least.missingMark())));

    const Statistics found = datasets::statistics(sums, ComplexPart::Abs, job()).statistics;
    EXPECT_EQ(found.count, 4);
    EXPECT_EQ(found.missing, 2);
    EXPECT_EQ(found.mean, 10.5);
}

TEST_P(ArrayKinds, AReducedArrayRefusesASumThatDoesNotFitUnlessItMayRound) {
    const std::vector<std::uint64_t> values{1, std::uint64_t{1} << 63, 2, std::uint64_t{1} << 63};
    const Array input = Array::of(tensorOf(values, {2, 2}));
    const Array exact = datasets::reduced(input, {0}, {}, IntegerSums::Exact, 1);
    EXPECT_THAT(valuesOf(exact.sliced({{0, 1}})).values<std::uint64_t>(), ElementsAre(3));
    EXPECT_THROW(valuesOf(exact), datasets::SumDoesNotFit);
    EXPECT_THAT(valuesOf(datasets::reduced(input, {0}, {}, IntegerSums::Rounded, 1)).values<double>(),
                ElementsAre(3, 0x1p64));
}

TEST_P(ArrayKinds, TensorsAreComparedContractedAndRead) {
    const std::vector<float> values{1, 2, 3, 4, 5, 6};
    const device::OwnedTensor copy = device::copyTo(GetParam(), tensorOf(values, {2, 3}));
    const Array matrix = Array::of(copy.view());
    const Array transposed = Array::of(copy.view().permuted({1, 0}));

    const std::vector<std::int32_t> reference{1, 4, 2, 5, 3, 9};
    const auto compared = datasets::compare(transposed, Array::of(tensorOf(reference, {3, 2})), {}, job());
    EXPECT_EQ(compared.report.mismatches, 1);
    EXPECT_EQ(compared.report.values->worst, (Coordinates{2, 1}));

    EXPECT_THAT(datasets::contract("ij,jk", {matrix, transposed}, {}, job()).values<float>(),
                ElementsAre(14, 32, 32, 77));

    HostTensor widened(DType::Float64, {3, 2});
    datasets::read(transposed, widened.view(), {}, job());
    EXPECT_THAT(widened.values<double>(), ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST(ArrayOfTensor, RefusesWhatItCannotHold) {
    const std::uint32_t bits = 0;
    EXPECT_TRUE(failsWith(Status::UnsupportedDatatype, "bits", [&] {
        return Array::of(ConstTensor{TensorDescriptor::rowMajor(DType::Bit, {5}), &bits});
    }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "missing", [&] {
        return Array::of(ConstTensor{TensorDescriptor::rowMajor(DType::Float16, {2}), &bits}, 0);
    }));
}

} // namespace
} // namespace h5prism::test
