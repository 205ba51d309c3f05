#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

#include <gmock/gmock.h>
#include <h5prism/ops.hpp>

#include <complex>

namespace h5prism::test {
namespace {

using ops::InputOperand;
using ops::OutputOperand;
using testing::ElementsAre;

// What is constant cannot take a result, and what holds no elements is no operand.
static_assert(!std::is_convertible_v<const float*, OutputOperand>);
static_assert(!std::is_convertible_v<ConstTensor, OutputOperand>);
static_assert(!std::is_convertible_v<const HostTensor&, OutputOperand>);
static_assert(!std::is_convertible_v<const std::vector<float>&, OutputOperand>);
static_assert(!std::is_convertible_v<device::HostView<const float>, OutputOperand>);
static_assert(!std::is_convertible_v<std::vector<std::string>&, InputOperand>);

TensorDescriptor floats(Extents extents) {
    return TensorDescriptor::rowMajor(DType::Float32, std::move(extents));
}
TensorDescriptor doubles(Extents extents) {
    return TensorDescriptor::rowMajor(DType::Float64, std::move(extents));
}

template <class Operation>
void execute(const Operation& operation, const typename Operation::Operands& operands,
             Device device = Device::cpu()) {
    const ops::Plan plan(ops::Context(device), operation);
    device::Stream stream(device);
    plan.execute(operands, device::Memory(device, plan.workspaceBytes()), stream);
    stream.synchronize();
}

class Operands : public testing::Test {
protected:
    testing::AssertionResult refuses(const InputOperand& input, std::string_view cause) {
        return failsWith(Status::TensorMismatch, cause, [&] { execute(columnSums, {input, {sums}}); });
    }

    ops::Reduction columnSums{floats({2, 3}), {{{0}, doubles({3})}}};
    std::vector<float> values{1, 2, 3, 4, 5, 6};
    std::vector<double> sums{0, 0, 0};
};

TEST_F(Operands, MayBeTensorsBuffersContainersOrPointers) {
    const ConstTensor tensor{floats({2, 3}), values.data()};
    const HostTensor owned = device::copyToHost(tensor);
    const device::HostView<float, 2> matrix(values.data(), {2, 3});
    device::HostBuffer<float> flat({6});
    device::copy(flat, device::HostView<float>(values.data(), {6}));
    struct Foreign {
        float value;
    };
    for (const InputOperand& input :
         std::initializer_list<InputOperand>{values, std::span(values), values.data(), tensor.data, tensor,
                                             owned, matrix, flat, static_cast<const Foreign*>(tensor.data)}) {
        sums.assign(3, 0);
        execute(columnSums, {input, {sums}});
        EXPECT_THAT(sums, ElementsAre(5, 7, 9));
    }
}

TEST_F(Operands, OfAnotherTypeShapeLayoutOrDeviceAreRefused) {
    std::vector<std::int32_t> integers(6);
    EXPECT_TRUE(refuses(integers, "'input' holds int32, but the plan was made for float32"));
    EXPECT_TRUE(refuses(integers.data(), "holds int32"));
    EXPECT_TRUE(refuses(ConstTensor{doubles({2, 3}), values.data()}, "holds float64"));
    EXPECT_TRUE(refuses(reinterpret_cast<const char16_t*>(values.data()), "elements of 2 bytes"));
    EXPECT_TRUE(refuses(ConstTensor{floats({3, 2}), values.data()}, "has shape 3 x 2"));
    EXPECT_TRUE(
        refuses(ConstTensor{floats({3, 2}).permuted({1, 0}), values.data()}, "has the strides [1, 2]"));
    EXPECT_TRUE(refuses(device::HostView<float, 2>(values.data(), {2, 3}, 16), "has the strides [4, 1]"));
    EXPECT_TRUE(refuses(std::vector<float>(5), "has 5 elements"));
    EXPECT_TRUE(refuses(std::vector<float>(7), "has 7 elements"));
    EXPECT_TRUE(refuses(std::vector<float>(), "has 0 elements"));
    EXPECT_TRUE(refuses(ConstTensor{floats({2, 3}), values.data(), Device::gpu()}, "lies on gpu:0"));
    EXPECT_TRUE(refuses(device::DeviceView<float>(values.data(), {6}), "lies on gpu:0"));
    EXPECT_TRUE(
        failsWith(Status::InvalidArgument, "null pointer", [&] { execute(columnSums, {nullptr, {sums}}); }));

    const ops::Conversion reversing(TensorDescriptor(DType::Float32, {3}, {-1}), doubles({3}));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "negative stride",
                          [&] { execute(reversing, {std::span(values).first(3), sums}); }));
    execute(reversing, {&values[2], sums});
    EXPECT_THAT(sums, ElementsAre(3, 2, 1));
}

TEST_F(Operands, AreCheckedInEveryPlaceOfEveryOperation) {
    const auto isRefused = [](std::string_view role, const auto& call) {
        return failsWith(Status::TensorMismatch, "'" + std::string(role) + "'", call);
    };
    std::vector<double>& good = sums;
    std::vector<float> bad(3);
    const TensorDescriptor three = doubles({3});
    EXPECT_TRUE(isRefused("outputs[0]", [&] { execute(columnSums, {values, {bad}}); }));
    EXPECT_TRUE(isRefused("source", [&] { execute(ops::Conversion(three, three), {bad, good}); }));
    EXPECT_TRUE(isRefused("target", [&] { execute(ops::Conversion(three, three), {good, bad}); }));

    const ops::Contraction product("i,i->i", {three, three}, three, {.addend = three});
    EXPECT_TRUE(isRefused("inputs[1]", [&] { execute(product, {{good, bad}, good, good}); }));
    EXPECT_TRUE(isRefused("result", [&] { execute(product, {{good, good}, bad, good}); }));
    EXPECT_TRUE(isRefused("addend", [&] { execute(product, {{good, good}, good, bad}); }));
    const ops::Addition addition(three, three, three);
    EXPECT_TRUE(isRefused("a", [&] { execute(addition, {bad, good, good}); }));
    EXPECT_TRUE(isRefused("b", [&] { execute(addition, {good, bad, good}); }));
    EXPECT_TRUE(isRefused("result", [&] { execute(addition, {good, good, bad}); }));

    ops::Summarization::Result summary{};
    ops::Comparison::Result tally{};
    const ops::Comparison comparison(three, three);
    EXPECT_TRUE(isRefused("values", [&] { execute(ops::Summarization(three), {bad, &summary}); }));
    EXPECT_TRUE(isRefused("a", [&] { execute(comparison, {bad, good, nullptr, &tally}); }));
    EXPECT_TRUE(isRefused("b", [&] { execute(comparison, {good, bad, nullptr, &tally}); }));
    EXPECT_TRUE(isRefused("difference", [&] { execute(comparison, {good, good, bad, &tally}); }));
}

class OperandsOnADevice : public OnEachDevice {};
H5PRISM_ON_EACH_DEVICE(OperandsOnADevice);

TEST_P(OperandsOnADevice, HoldStandardComplexNumbers) {
    device::HostBuffer<std::complex<float>> signal({2});
    signal(0) = {1, 2};
    signal(1) = {3, -4};
    const device::OwnedTensor z = device::copyTo(GetParam(), signal.tensor());
    device::OwnedTensor energy(GetParam(), kDTypeOf<std::complex<double>>, {});
    const ops::Contraction dot("i,i", {z.descriptor(), z.descriptor()}, energy.descriptor(),
                               {.conjugate = {1}});
    execute(dot, {{z, z}, energy}, GetParam());
    EXPECT_EQ(device::copyToHost(energy.view()).values<std::complex<double>>()[0], std::complex(30.0));
    if (!GetParam().isGpu()) return;
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "lies on cpu",
                          [&] { execute(dot, {{z, signal}, energy}, GetParam()); }));
}

} // namespace
} // namespace h5prism::test
