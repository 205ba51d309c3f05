#include "engine/device/copy.hpp"
#include "engine/ops/convert/convert.hpp"
#include "tests/engine/convert/reference.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

constexpr std::uint8_t kUntouched = 0xa5;

template <class T>
Bytes bytesOf(const std::vector<T>& values) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
    return {first, first + values.size() * sizeof(T)};
}

/// A tensor within a buffer, whose first element is `start` bytes into it.
struct Placed {
    TensorDescriptor descriptor;
    std::int64_t start = 0;
    Bytes buffer{};

    /// Lays out row-major elements, with bits as bytes, and fills the gaps.
    Placed holding(const Bytes& elements) const {
        Placed filled{descriptor, start, Bytes(start + descriptor.spanBytes() + 16, kUntouched)};
        const auto size = static_cast<std::int64_t>(byteSize(descriptor.dtype()));
        Coordinates at(descriptor.rank());
        for (std::size_t i = 0; i < elements.size(); i += size, advance(at, descriptor.extents())) {
            std::int64_t offset = 0;
            for (std::size_t axis = 0; axis < at.size(); ++axis)
                offset += static_cast<std::int64_t>(at[axis]) * descriptor.strides()[axis];
            if (descriptor.dtype() != DType::Bit) {
                std::memcpy(&filled.buffer[start + offset * size], &elements[i], size);
                continue;
            }
            std::uint8_t& byte = filled.buffer[start + offset / 8];
            byte = (byte & ~(1U << offset % 8)) | elements[i] << offset % 8;
        }
        return filled;
    }
};

/// Any order of axes, with or without padding, steps and reversals.
Placed randomPlacement(DType dtype, const Extents& extents, std::mt19937& random) {
    Axes order(extents.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 3 != 0) std::ranges::shuffle(order, random);
    const bool odd = random() % 3 == 0;
    const auto size = static_cast<std::int64_t>(byteSize(dtype));
    Strides strides(extents.size());
    std::int64_t stride = odd && random() % 3 == 0 ? 2 : 1;
    std::int64_t start = odd && dtype != DType::Bit ? size : 0;
    for (const std::size_t axis : order) {
        const auto extent = static_cast<std::int64_t>(extents[axis]);
        const bool reversed = odd && dtype != DType::Bit && random() % 3 == 0;
        strides[axis] = reversed ? -stride : stride;
        if (reversed) start += (extent - 1) * stride * size;
        stride = stride * extent + (odd ? random() % 3 : 0);
    }
    return {{dtype, extents, strides}, start};
}

Extents randomExtents(std::mt19937& random) {
    constexpr std::array kSides{1, 2, 3, 4, 5, 8, 12, 31, 32, 64, 70, 132, 257, 1000};
    Extents extents(random() % 6);
    do {
        for (std::uint64_t& extent : extents) extent = kSides[random() % kSides.size()];
    } while (elementCount(extents) > 60'000);
    return extents;
}

Bytes randomElements(DType dtype, std::uint64_t count, std::mt19937& random) {
    Bytes bytes(count * byteSize(dtype));
    for (std::uint8_t& byte : bytes) byte = random() & (dtype == DType::Bit ? 1 : 0xff);
    return bytes;
}

class ConvertTensor : public OnEachDevice {
protected:
    /// Returns the target's whole buffer.
    Expected run(const Placed& source, const Placed& target, const ops::ConversionOptions& options = {},
                 const ops::Preference& preference = {}) {
        const Device device = GetParam();
        device::Stream stream(device);
        const auto upload = [&](const Bytes& bytes) {
            device::Memory memory(device, bytes.size());
            device::copyBytes(memory.data(), device, bytes.data(), Device::cpu(), bytes.size(), stream);
            return memory;
        };
        Expected result{target.holding({}).buffer};
        const device::Memory from = upload(source.buffer);
        const device::Memory to = upload(result.values);
        const device::Memory report = upload(Bytes(sizeof(LossReport), kUntouched));
        const auto plan = ops::Context(device).plan(
            ops::Conversion(source.descriptor, target.descriptor, options), preference);
        const device::Memory workspace(device, plan->workspaceBytes());
        plan->execute({from.data() + source.start, to.data() + target.start,
                       reinterpret_cast<LossReport*>(report.data())},
                      {workspace.data(), workspace.size()}, stream);
        device::copyBytes(result.values.data(), Device::cpu(), to.data(), device, result.values.size(),
                          stream);
        device::copyBytes(&result.report, Device::cpu(), report.data(), device, sizeof(LossReport), stream);
        stream.synchronize();
        return result;
    }

    template <class T>
    std::pair<std::vector<T>, LossReport> convertList(DType from, const Bytes& elements,
                                                      const ops::ConversionOptions& options = {}) {
        const Extents extents{elements.size() / byteSize(from)};
        const Expected result = run(Placed{TensorDescriptor::rowMajor(from, extents)}.holding(elements),
                                    {TensorDescriptor::rowMajor(kDTypeOf<T>, extents)}, options);
        std::vector<T> values(extents[0]);
        std::memcpy(values.data(), result.values.data(), values.size() * sizeof(T));
        return {values, result.report};
    }

    void expectReference(const Bytes& elements, const Placed& source, const Placed& target,
                         const ops::Preference& preference = {}) {
        SCOPED_TRACE(source.descriptor.text() + " to " + target.descriptor.text());
        const DType from = source.descriptor.dtype();
        const DType to = target.descriptor.dtype();
        Expected expected = referenceConversion(elements, from, to);
        const Expected actual = run(source.holding(elements), target, {}, preference);
        const Bytes buffer = target.holding(expected.values).buffer;
        ASSERT_EQ(std::ranges::mismatch(buffer, actual.values).in1 - buffer.begin(), buffer.size());

        // Errors are found in the source's precision, where several may be the largest.
        if (actual.report.largestError != expected.report.largestError ||
            actual.report.worst != expected.report.worst) {
            const double largest = expected.report.largestError;
            ASSERT_LT(actual.report.worst, source.descriptor.size());
            const auto worst = elements.begin() + actual.report.worst * byteSize(from);
            const double there =
                referenceConversion({worst, worst + byteSize(from)}, from, to).report.largestError;
            EXPECT_TRUE(there != largest || actual.report.worst == expected.report.worst);
            EXPECT_NEAR(there, largest, largest * 2e-7);
            EXPECT_NEAR(actual.report.largestError, largest, largest * 2e-7);
            expected.report.largestError = actual.report.largestError;
            expected.report.worst = actual.report.worst;
        }
        EXPECT_EQ(actual.report, expected.report);
        if (!GetParam().isGpu()) return;
        const Placed filled = source.holding(elements);
        Placed onCpu = target.holding({});
        EXPECT_EQ(actual.report,
                  ops::convertAndReport({target.descriptor, onCpu.buffer.data() + target.start},
                                        {source.descriptor, filled.buffer.data() + source.start}));
    }

    void expectReference(const Bytes& elements, DType from, DType to) {
        const Extents extents{elements.size() / byteSize(from)};
        expectReference(elements, {TensorDescriptor::rowMajor(from, extents)},
                        {TensorDescriptor::rowMajor(to, extents)});
    }
};

TEST_P(ConvertTensor, RoundsEveryNarrowValueAndEveryEdgeOfTheWideOnes) {
    for (const DType from : allDTypes()) {
        if (isComplex(from)) continue;
        const Bytes values = tellingValues(from);
        for (const DType to : allDTypes()) {
            if (!isComplex(to)) expectReference(values, from, to);
        }
    }
}

TEST_P(ConvertTensor, CountsAComplexElementOnce) {
    std::mt19937 random(2);
    for (const DType from : allDTypes()) {
        for (const DType to : allDTypes()) {
            if (isComplex(to)) expectReference(randomElements(from, 1101, random), from, to);
        }
    }
}

TEST_P(ConvertTensor, FindsTheErrorOfEachWideValue) {
    for (const DType from : {DType::Int64, DType::UInt64, DType::Float32, DType::Float64}) {
        const Bytes values = tellingValues(from);
        for (const DType to : {DType::Bit, DType::Int32, DType::Int64, DType::UInt64, DType::Float16,
                               DType::Float32, DType::Float64}) {
            for (std::size_t i = 0; i < values.size();
                 i += byteSize(from) * (GetParam().isGpu() ? 397 : 11)) {
                expectReference({&values[i], &values[i] + byteSize(from)}, from, to);
            }
        }
    }
}

TEST_P(ConvertTensor, GivesValuesWorkedOutByHand) {
    // Through float32, the first would become a tie and go down to 1.
    const std::vector<double> values{
        1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, 65519.9, 65520, -0.0, 0x1p-25, 0x1.8p-24, -INFINITY, -1e6};
    const auto [halves, report] = convertList<Float16>(DType::Float64, bytesOf(values));
    EXPECT_EQ(bytesOf(halves),
              bytesOf<std::uint16_t>({0x3c01, 0x3c00, 0x7bff, 0x7bff, 0x8000, 0, 2, 0xfc00, 0xfbff}));
    EXPECT_EQ(report, (LossReport{.changed = 7,
                                  .clamped = 2,
                                  .flushed = 1,
                                  .largestError = 934496,
                                  .worst = 8,
                                  .firstClamped = 3}));

    const auto [integers, clamped] =
        convertList<std::int64_t>(DType::Float64, bytesOf<double>({-0x1p63, 2.5, 3.5, 0x1p63}));
    EXPECT_EQ(integers, (std::vector<std::int64_t>{INT64_MIN, 2, 4, INT64_MAX}));
    EXPECT_EQ(clamped,
              (LossReport{.changed = 3, .clamped = 1, .largestError = 1, .worst = 3, .firstClamped = 3}));

    EXPECT_EQ(convertList<std::uint8_t>(DType::Float32, bytesOf<float>({0, -0.0F, 0.25F, NAN, -7}),
                                        {.bitsAsBytes = true})
                  .first,
              (Bytes{0, 0, 1, 1, 1}));
}

TEST_P(ConvertTensor, TakesEachPartOfEachType) {
    std::mt19937 random(3);
    for (const DType from : allDTypes()) {
        const Bytes elements = randomElements(from, 601, random);
        for (const ComplexPart part : kComplexParts) {
            SCOPED_TRACE(std::string(complexPartName(part)) + " of " + std::string(dtypeName(from)));
            const auto wide = convertList<double>(from, elements, {.part = part}).first;
            const auto narrow = convertList<float>(from, elements, {.part = part}).first;
            const auto paired = convertList<Complex<float>>(from, elements, {.part = part}).first;
            for (std::size_t i = 0; i < wide.size(); ++i) {
                const std::uint8_t* element = &elements[i * byteSize(from)];
                const std::complex<long double> z(
                    decode(partType(from), element),
                    isComplex(from) ? decode(partType(from), element + byteSize(from) / 2) : 0);
                const auto expected = static_cast<double>(
                    std::array{z.real(), z.imag(), std::abs(z), std::arg(z)}[static_cast<int>(part)]);
                ASSERT_THAT(wide[i], testing::NanSensitiveDoubleEq(expected));
                if (std::fabs(expected) > 3e38) continue;
                ASSERT_THAT(narrow[i], testing::NanSensitiveFloatEq(static_cast<float>(expected)));
                ASSERT_THAT(paired[i].re, testing::NanSensitiveFloatEq(narrow[i]));
                ASSERT_EQ(paired[i].im, 0);
            }
        }
    }
}

TEST_P(ConvertTensor, GoesBetweenAnyTwoLayoutsAndLeavesGapsAlone) {
    std::mt19937 random(4);
    for (int trial = 0; trial < 400; ++trial) {
        const DType from = allDTypes()[random() % allDTypes().size()];
        DType to = allDTypes()[random() % allDTypes().size()];
        if (trial % 2 == 0 || (isComplex(from) && !isComplex(to))) to = from;
        const Extents extents = randomExtents(random);
        const Bytes elements = randomElements(from, elementCount(extents), random);
        const Placed source = randomPlacement(from, extents, random);
        expectReference(elements, source, randomPlacement(to, extents, random),
                        {.workspace = trial % 4 == 1 ? ops::WorkspacePreference::Minimal
                                                     : ops::WorkspacePreference::Default});
    }
}

TEST_P(ConvertTensor, TransposesIntoLongRowsThatStartAnywhere) {
    std::mt19937 random(8);
    for (const DType dtype : {DType::Int8, DType::Int16, DType::Float32, DType::Float64, DType::Complex128}) {
        for (const Extents& extents :
             {Extents{67, 401}, Extents{3, 33, 1129}, Extents{130, 288}, Extents{9, 2, 2051}}) {
            const auto start = static_cast<std::int64_t>(random() % 3 * byteSize(dtype));
            expectReference(randomElements(dtype, elementCount(extents), random),
                            {TensorDescriptor::columnMajor(dtype, extents)},
                            {TensorDescriptor::rowMajor(dtype, extents), start});
        }
    }
}

TEST_P(ConvertTensor, RoundsAlikeWhereNoNeighbourIsOutOfRange) {
    for (const DType from : {DType::Float16, DType::BFloat16, DType::Float32}) {
        const Bytes values = tellingValues(from);
        for (const DType to : allDTypes()) {
            if (isComplex(to) || byteSize(to) > 2) continue;
            Bytes kept;
            for (auto value = values.begin(); value != values.end(); value += byteSize(from)) {
                const auto beyond = static_cast<double>(decode(from, &*value) * 1.07);
                if (!std::isfinite(beyond) || (isUnsigned(to) && beyond < -0.25)) continue;
                if (referenceConversion(bytesOf<double>({beyond}), DType::Float64, to).report.clamped != 0)
                    continue;
                kept.insert(kept.end(), value, value + byteSize(from));
            }
            expectReference(kept, from, to);
        }
    }
}

TEST_P(ConvertTensor, ChangesPrecisionWhilePermutingWithoutAReport) {
    std::mt19937 random(5);
    constexpr std::array kTypes{DType::Float32, DType::Float64, DType::Complex64, DType::Complex128};
    device::Stream stream(GetParam());
    for (int trial = 0; trial < 40; ++trial) {
        const DType from = kTypes[trial % 4];
        const DType to = kTypes[trial % 4 ^ 1];
        const Extents extents = randomExtents(random);
        const Bytes elements = randomElements(from, elementCount(extents), random);
        const auto source =
            device::copyTo(GetParam(), {TensorDescriptor::rowMajor(from, extents), elements.data()});
        device::OwnedTensor target(GetParam(), TensorDescriptor::columnMajor(to, extents));
        ops::convert(target.view(), source.view(), stream);
        stream.synchronize();
        Bytes actual(target.descriptor().spanBytes());
        device::copyBytes(actual.data(), Device::cpu(), target.view().data, GetParam(), actual.size(),
                          stream);
        stream.synchronize();
        const Bytes expected =
            Placed{target.descriptor()}.holding(referenceConversion(elements, from, to).values).buffer;
        EXPECT_TRUE(std::equal(actual.begin(), actual.end(), expected.begin())) << target.descriptor().text();
    }
}

TEST_P(ConvertTensor, OverflowsToInfinityOnRequest) {
    EXPECT_EQ(
        convertList<float>(DType::Float64, bytesOf<double>({-1e300, 2}), {.overflowToInfinity = true}).first,
        (std::vector<float>{-INFINITY, 2}));
}

TEST_P(ConvertTensor, ReportsTheFirstOfEqualErrorsAmongManyThreads) {
    const Extents extents{36, 132, GetParam().isGpu() ? 1700U : 140U};
    std::vector<std::uint16_t> values(elementCount(extents));
    std::iota(values.begin(), values.end(), 0);
    for (const DType to : {DType::Float16, DType::UInt16}) {
        expectReference(bytesOf(values), {TensorDescriptor::columnMajor(DType::UInt16, extents)},
                        {TensorDescriptor::rowMajor(to, extents, 8)});
    }
    expectReference(bytesOf(values), {TensorDescriptor::columnMajor(DType::UInt16, extents)},
                    {TensorDescriptor::columnMajor(DType::Int8, extents)});
}

TEST_P(ConvertTensor, PacksBitsLowestFirstInRowsOfWords) {
    Bytes values(2 * 33);
    values[0] = values[9] = values[32] = values[33 + 1] = 7;
    const Expected packed = run(Placed{TensorDescriptor::rowMajor(DType::UInt8, {2, 33})}.holding(values),
                                {TensorDescriptor::rowMajor(DType::Bit, {2, 33})});
    EXPECT_EQ(Bytes(packed.values.begin(), packed.values.begin() + 4), (Bytes{1, 2, 0, 0}));
    EXPECT_EQ(packed.values[4] & 1, 1);
    EXPECT_EQ(packed.values[8], 2);
}

TEST_P(ConvertTensor, TakesEmptyTensorsAndRepeatedValues) {
    for (const DType to : {DType::Float32, DType::Int8}) {
        expectReference({}, {TensorDescriptor::rowMajor(DType::Float32, {3, 0})},
                        {TensorDescriptor::rowMajor(to, {3, 0})});
        expectReference(bytesOf<float>({1, 1, 1, 2.5, 2.5, 2.5}), {{DType::Float32, {2, 3}, {1, 0}}},
                        {TensorDescriptor::rowMajor(to, {2, 3})});
    }
}

TEST_P(ConvertTensor, TheShortFormsWorkOnAStream) {
    const std::vector<float> values{1.5, 300, 2, 3};
    const auto source =
        device::copyTo(GetParam(), {TensorDescriptor::rowMajor(DType::Float32, {2, 2}), values.data()});
    device::OwnedTensor target(GetParam(), DType::UInt8, {2, 2});
    device::Stream stream(GetParam());
    EXPECT_EQ(ops::convertAndReport(target.view(), source.view(), stream).firstClamped, 1U);
    ops::convert(target.view(), source.view().permuted({1, 0}), stream);
    stream.synchronize();
    const HostTensor result = device::copyToHost(target.view());
    const auto bytes = result.values<std::uint8_t>();
    EXPECT_EQ(Bytes(bytes.begin(), bytes.end()), (Bytes{2, 2, 255, 3}));
}

H5PRISM_ON_EACH_DEVICE(ConvertTensor);

TEST(Conversion, GivesTheSameOnEachInstructionSet) {
    const Bytes values = tellingValues(DType::Float32);
    const Extents extents{values.size() / sizeof(float)};
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        for (const DType to :
             {DType::Int16, DType::UInt64, DType::Float16, DType::BFloat16, DType::Float8E4M3}) {
            const Expected expected = referenceConversion(values, DType::Float32, to);
            Bytes actual(expected.values.size());
            const LossReport report =
                ops::convertAndReport({TensorDescriptor::rowMajor(to, extents), actual.data()},
                                      {TensorDescriptor::rowMajor(DType::Float32, extents), values.data()});
            EXPECT_TRUE(actual == expected.values) << dtypeName(to) << " with " << hwy::TargetName(target);
            EXPECT_EQ(report, expected.report);
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(Conversion, RefusesTensorsThatDoNotGoTogether) {
    const auto tensor = [](DType dtype, Extents extents) {
        return TensorDescriptor::rowMajor(dtype, std::move(extents));
    };
    const TensorDescriptor floats = tensor(DType::Float32, {2, 3});
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "3 x 2",
                          [&] { return ops::Conversion(floats, tensor(DType::Int8, {3, 2})); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "2 x 3",
                          [&] { return ops::Conversion(floats, tensor(DType::Int8, {6})); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "uint8",
                          [&] { return ops::Conversion(floats, floats, {.bitsAsBytes = true}); }));
    EXPECT_TRUE(failsWith(Status::ConversionFailed, "part",
                          [&] { return ops::Conversion(tensor(DType::Complex64, {2, 3}), floats); }));
    EXPECT_TRUE(failsWith(Status::InvalidTensorDescriptor, "share",
                          [&] { return ops::Conversion(floats, {DType::Int8, {2, 3}, {0, 1}}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "no memory", [&] { ops::convert({floats}, {floats}); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "gpu:0",
                          [&] { ops::convert({floats}, {floats, nullptr, Device::gpu()}); }));
}

} // namespace
} // namespace h5prism::test
