#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/devices.hpp"
#include "engine/ops/add/addition.hpp"
#include "engine/ops/contract/einsum.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/upload.hpp"
#include "tests/engine/contract/random_einsum.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace h5prism::ops {
namespace {

using test::failsWith;
using test::Number;
using test::Values;

constexpr std::array kWorkspaces{WorkspacePreference::Minimal, WorkspacePreference::Default,
                                 WorkspacePreference::Maximal};

TensorDescriptor floats(const Extents& extents) {
    return TensorDescriptor::rowMajor(DType::Float32, extents);
}

/// Values on a device, with NaN around them. Given `random`, often with the axes in another order,
/// gaps or reversals.
class Placed {
public:
    Placed(const Values& values, Device device, std::mt19937_64* random = nullptr) {
        const auto oneIn = [&](std::uint64_t count) { return random != nullptr && (*random)() % count == 0; };
        Axes order(values.extents.size());
        std::iota(order.begin(), order.end(), 0);
        if (oneIn(4)) std::ranges::shuffle(order, *random);
        Strides strides(order.size());
        std::int64_t size = oneIn(12) ? 2 : 1;
        first_ = oneIn(8) ? 1 : 0;
        for (std::size_t i = order.size(); i-- > 0;) {
            const auto extent =
                static_cast<std::int64_t>(std::max<std::uint64_t>(values.extents[order[i]], 1));
            strides[order[i]] = oneIn(16) ? -size : size;
            if (strides[order[i]] < 0) first_ += (extent - 1) * size;
            size *= extent + (oneIn(12) ? 1 : 0);
        }
        descriptor = {values.dtype, values.extents, strides};
        first_ *= static_cast<std::int64_t>(byteSize(values.dtype));
        host_ = HostTensor(DType::UInt8, {(size + 1) * byteSize(values.dtype)});
        std::ranges::fill(host_.values<std::uint8_t>(), 0xff);
        copyOnHost(onHost(), values.tensor().view());
        memory_ = device::copyTo(device, host_.view());
    }

    [[nodiscard]] void* data() { return static_cast<std::byte*>(memory_.view().data) + first_; }
    [[nodiscard]] ConstTensor fetch() {
        device::copy(host_.view(), memory_.view());
        return onHost();
    }

    TensorDescriptor descriptor;

private:
    Tensor onHost() { return {descriptor, host_.values<std::uint8_t>().data() + first_}; }

    std::int64_t first_;
    HostTensor host_;
    device::OwnedTensor memory_;
};

class Contracting : public test::OnEachDevice {
protected:
    template <class Operation>
    void execute(const Plan<Operation>& plan, const typename Operation::Operands& operands) {
        device::Stream stream(GetParam());
        const device::Memory workspace(GetParam(), plan.workspaceBytes());
        plan.execute(operands, {workspace.data(), workspace.size()}, stream);
        stream.synchronize();
    }

    /// Under each algorithm and workspace that makes a difference.
    void checkRandom(std::uint64_t seed, double work) {
        test::RandomEinsum einsum(seed, work);
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + einsum.description());
        std::vector<TensorDescriptor> inputs;
        std::vector<DType> types;
        std::vector<Placed> placed;
        Contraction::Addresses operands{.alpha = einsum.alpha, .beta = einsum.beta};
        for (const Values& values : einsum.operands) {
            inputs.push_back(placed.emplace_back(values, GetParam(), &einsum.random).descriptor);
            operands.inputs.push_back(placed.back().data());
            types.push_back(values.dtype);
        }
        const Values before = Values::random(einsum.random, contractionType(types), einsum.expected.extents);
        ContractionOptions options{.conjugate = einsum.conjugate};
        if (seed % 7 == 0) options.compute = ComputeType::Float64;
        const bool inPlace = einsum.addend && einsum.addend->extents == before.extents && seed % 2 == 0;
        const Values initial =
            inPlace ? Values{before.dtype, before.extents, einsum.addend->numbers} : before;
        const auto makeResult = [&] {
            std::mt19937_64 random(seed);
            return Placed(initial, GetParam(), &random);
        };
        if (einsum.addend) {
            placed.emplace_back(*einsum.addend, GetParam(), &einsum.random);
            options.addend = inPlace ? makeResult().descriptor : placed.back().descriptor;
        }

        const Contraction contraction(einsum.expression, inputs, makeResult().descriptor, options);
        std::set<std::pair<std::string, std::uint64_t>> tried;
        device::Stream stream(GetParam());
        for (const auto& [cost, run] : contraction.algorithms(Context(GetParam()))) {
            if (!tried.emplace(cost.name, cost.workspaceBytes).second) continue;
            Placed result = makeResult();
            operands.result = result.data();
            operands.addend = inPlace ? result.data() : placed.back().data();
            const device::Memory workspace(GetParam(), cost.workspaceBytes);
            run(operands, {workspace.data(), workspace.size()}, stream);
            stream.synchronize();
            ASSERT_TRUE(einsum.agreesWith(result.fetch()))
                << cost.name << " with workspace " << cost.workspaceBytes;
        }
    }

    /// The dot product, under each algorithm.
    std::map<std::string, Number> dot(const Values& a, const Values& b, WorkspacePreference workspace) {
        Placed left(a, GetParam()), right(b, GetParam()), result({a.dtype, {}, {0}}, GetParam());
        const Contraction contraction("i,i", {left.descriptor, right.descriptor}, result.descriptor);
        std::map<std::string, Number> values;
        for (const auto& algorithm : contraction.algorithms(Context(GetParam()))) {
            if (values.contains(algorithm.cost.name)) continue;
            execute(Plan(Context(GetParam()), contraction, {algorithm.cost.name, workspace}),
                    {{left.data(), right.data()}, result.data()});
            values[algorithm.cost.name] = Values::of(result.fetch()).numbers[0];
        }
        return values;
    }
};
H5PRISM_ON_EACH_DEVICE(Contracting);

TEST_P(Contracting, SmallRandomExpressionsAgreeWithPlainLoops) {
    for (std::uint64_t seed = 0; seed < 2000 && !HasFailure(); ++seed) checkRandom(seed, 1500);
}

TEST_P(Contracting, LargeRandomExpressionsAgreeWithPlainLoops) {
    for (std::uint64_t seed = 5000; seed < 5080 && !HasFailure(); ++seed) checkRandom(seed, 400'000);
}

TEST_P(Contracting, ALongFloat32SumStaysAccurate) {
    const std::uint64_t count = 3'000'001;
    const Values tenths{DType::Float32, {count}, std::vector<Number>(count, 0.1F)};
    const double exact = count * double{0.1F} * double{0.1F};
    for (const WorkspacePreference workspace : {WorkspacePreference::Minimal, WorkspacePreference::Default}) {
        // Added one by one in float32, it would be 2% off.
        for (const auto& [name, value] : dot(tenths, tenths, workspace))
            EXPECT_NEAR(value.real(), exact, 1e-3 * exact) << name;
    }
}

TEST_P(Contracting, KeepsEveryBitOfAFloat32Factor) {
    const float odd = 1 + 0x1p-23F;
    for (const auto& [name, value] :
         dot({DType::Float32, {2}, {odd, 5}}, {DType::Float32, {2}, {1, 0}}, {})) {
        EXPECT_EQ(value.real(), odd) << name;
    }
}

TEST_P(Contracting, OverflowsToInfinityAndPropagatesNan) {
    const Values huge{DType::Float32, {3}, {3e38, 3e38, 1}};
    for (const auto& [name, value] : dot(huge, huge, {})) EXPECT_EQ(value.real(), HUGE_VAL) << name;
    for (const auto& [name, value] : dot({DType::Float32, {3}, {1, 2, HUGE_VAL}}, huge, {}))
        EXPECT_EQ(value.real(), HUGE_VAL) << name;
    for (const auto& [name, value] : dot({DType::Float32, {3}, {0, 0, NAN}}, huge, {}))
        EXPECT_TRUE(std::isnan(value.real())) << name;
}

TEST_P(Contracting, APlanRefusesLessThanItsWorkspace) {
    const auto halves = TensorDescriptor::rowMajor(DType::Float16, {8, 8});
    const Contraction contraction("ij,jk", {halves, floats({8, 8})}, floats({8, 8}));
    const Context context(GetParam());
    const auto plan = context.plan(contraction, {.workspace = WorkspacePreference::Minimal});
    EXPECT_EQ(plan->workspaceBytes(), 8 * 8 * sizeof(float));
    const device::Memory memory(GetParam(), 256);
    device::Stream stream(GetParam());
    EXPECT_TRUE(failsWith(Status::InsufficientWorkspace, "needs 256",
                          [&] { plan->execute({}, {memory.data(), 255}, stream); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "has 2 inputs",
                          [&] { plan->execute({}, {memory.data(), 256}, stream); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "null",
                          [&] { plan->execute({{nullptr, nullptr}}, {memory.data(), 256}, stream); }));
    EXPECT_TRUE(
        failsWith(Status::NotSupported, "direct", [&] { return context.plan(contraction, {"magic"}); }));
}

TEST_P(Contracting, BlasStillMultipliesAfterAReset) {
    const Contraction product("ij,jk->ik", {floats({64, 64}), floats({64, 64})}, floats({64, 64}));
    const Context context(GetParam());
    const auto isBlas = [](const auto& algorithm) { return algorithm.cost.name == kBlasAlgorithm; };
    if (std::ranges::none_of(product.algorithms(context), isBlas)) GTEST_SKIP() << "There is no BLAS";
    const std::vector<float> twos(std::size_t{64} * 64, 2);
    const auto lastOfSquare = [&] {
        device::OwnedTensor a = device::copyTo(GetParam(), {floats({64, 64}), twos.data()});
        device::OwnedTensor result(GetParam(), floats({64, 64}));
        execute(Plan(context, product, {"blas"}), {{a.view().data, a.view().data}, result.view().data});
        return device::copyToHost(result.view()).values<float>().back();
    };
    EXPECT_EQ(lastOfSquare(), 256);
    stream::releaseResident();
    stream::releaseUploadBuffers();
    device::reset(GetParam());
    EXPECT_EQ(lastOfSquare(), 256);
}

TEST_P(Contracting, TheMinimalWorkspaceOfAProductIsNone) {
    const Contraction contraction("dac,bcd->ba", {floats({300, 200, 300}), floats({200, 300, 300})},
                                  floats({200, 200}));
    const Context context(GetParam());
    std::uint64_t last = 0;
    for (const WorkspacePreference workspace : kWorkspaces) {
        const std::uint64_t bytes = estimateWorkspace(context, contraction, {.workspace = workspace});
        EXPECT_TRUE(workspace == WorkspacePreference::Minimal ? bytes == 0 : bytes >= last);
        last = bytes;
    }
}

TEST_P(Contracting, ThreadsShareCachedPlans) {
    const Context context(GetParam());
    const auto tagged = [](const char* tag) {
        return Contraction("ij,j", {floats({2, 2}), floats({2})}, floats({2}), {.tag = tag});
    };
    const auto first = context.plan(tagged("a"));
    EXPECT_NE(context.plan(tagged("b")), first);
    parallelFor(16, 4, [&](std::uint64_t index, unsigned) {
        const auto x = static_cast<double>(index);
        Placed a({DType::Float32, {2, 2}, {1, 2, 3, 4}}, GetParam()),
            b({DType::Float32, {2}, {x, 1}}, GetParam());
        Placed result({DType::Float32, {2}, {0, 0}}, GetParam());
        EXPECT_EQ(context.plan(tagged("a")), first);
        execute(*first, {{a.data(), b.data()}, result.data()});
        EXPECT_EQ(Values::of(result.fetch()).numbers, (std::vector<Number>{x + 2, 3 * x + 4}));
    });
}

TEST_P(Contracting, AdditionBroadcastsBothSidesAndWorksInPlace) {
    Placed column({DType::Int16, {2, 1}, {10, 20}}, GetParam()),
        row({DType::Float32, {3}, {1, 2, 3}}, GetParam());
    Placed result({DType::Float32, {2, 3}, std::vector<Number>(6)}, GetParam());
    const Context context(GetParam());
    execute(*context.plan(Addition(column.descriptor, row.descriptor, result.descriptor)),
            {column.data(), row.data(), result.data(), {1, 0}, {2, 0}});
    EXPECT_EQ(Values::of(result.fetch()).numbers, (std::vector<Number>{12, 14, 16, 22, 24, 26}));
    execute(*context.plan(Addition(result.descriptor, row.descriptor, result.descriptor)),
            {result.data(), row.data(), result.data(), {0.5, 0}, {-1, 0}});
    EXPECT_EQ(Values::of(result.fetch()).numbers, (std::vector<Number>{5, 5, 5, 10, 10, 10}));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "B has shape 2, which cannot be broadcast to 2 x 3",
                          [&] { return Addition(row.descriptor, floats({2}), result.descriptor); }));
}

/// It can be planned for a GPU that is not there.
struct Idling {
    struct Operands {};
    using Addresses = Operands;
    [[nodiscard]] static Addresses addressesOf(Operands operands, Device /*device*/) { return operands; }

    [[nodiscard]] static std::uint64_t movedBytes() { return 0; }
    [[nodiscard]] static std::vector<Algorithm<Operands>> algorithms(const Context& /*context*/) {
        return {{{"idle"}, [](const Operands&, Workspace, device::Stream&) {}}};
    }
};

TEST(Plan, RefusesAStreamOfAnotherDevice) {
    device::Stream cpu;
    const Plan forGpu(Context{Device::gpu()}, Idling{});
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "plan for gpu:0 cannot run in a stream of cpu",
                          [&] { forGpu.execute({}, {}, cpu); }));
}

TEST(Contraction, CountsFlopsAndBytes) {
    const Contraction product("ij,jk", {floats({2, 3}), floats({3, 5})}, floats({2, 5}));
    EXPECT_EQ(product.flops(), 2 * 2 * 3 * 5);
    EXPECT_EQ(product.movedBytes(), 4 * (6 + 15 + 10));
    const Contraction complex("i,i", {floats({7}), floats({7})},
                              TensorDescriptor::rowMajor(DType::Complex128, {}));
    EXPECT_EQ(complex.flops(), 8 * 7);
    EXPECT_EQ(complex.scalarType(), DType::Complex128);
}

TEST(Contraction, MultipliesAChainInTheCheapOrder) {
    const TensorDescriptor matrix = floats({1000, 1000});
    const Contraction three("ij,jk,k", {matrix, matrix, floats({1000})}, floats({1000}));
    EXPECT_EQ(three.order(), "(0 (1 2))");
    EXPECT_EQ(three.flops(), 2 * 2e6);
    std::vector<TensorDescriptor> many(10, matrix);
    many.push_back(floats({1000}));
    EXPECT_EQ(Contraction("ab,bc,cd,de,ef,fg,gh,hi,ij,jk,k", many, floats({1000})).flops(), 10 * 2e6);
}

TEST(Contraction, PromotesAsNumPyDoes) {
    using enum DType;
    const std::vector<std::pair<std::vector<DType>, DType>> rules{
        {{Float16, Float8E4M3}, Float32}, {{Int8, UInt8}, Float64},       {{Int16, Float32}, Float32},
        {{Int32, Float32}, Float64},      {{Bit, BFloat16}, Float32},     {{Complex32}, Complex64},
        {{CInt16}, Complex128},           {{CInt16, Float32}, Complex64}, {{Complex64, Float64}, Complex128}};
    for (const auto& [operands, result] : rules)
        EXPECT_EQ(contractionType(operands), result) << dtypeName(operands[0]);
    EXPECT_EQ(contractionType({Complex128}, ComputeType::Tf32), Complex64);
}

TEST(Contraction, RefusesTensorsThatDoNotFit) {
    const auto fails = [](Status status, const char* message, const TensorDescriptor& input,
                          const TensorDescriptor& result, const ContractionOptions& options = {}) {
        return failsWith(status, message, [&] { return Contraction("i", {input}, result, options); });
    };
    EXPECT_TRUE(fails(Status::TensorMismatch, "The result has shape 3", floats({2}), floats({3})));
    EXPECT_TRUE(fails(Status::TensorMismatch, "complex result", {DType::Complex64, {2}, {1}}, floats({2})));
    EXPECT_TRUE(fails(Status::UnsupportedDatatype, "not int32", floats({2}), {DType::Int32, {2}, {1}}));
    EXPECT_TRUE(
        fails(Status::InvalidTensorDescriptor, "stride of 0", floats({2}), {DType::Float32, {2}, {0}}));
    EXPECT_TRUE(fails(Status::InvalidArgument, "no operand 1", floats({2}), floats({2}), {.conjugate = {1}}));
}

TEST(Einsum, PointsAtWhatIsWrong) {
    const auto fails = [](Status status, const char* message, const std::string& text,
                          const std::vector<Extents>& shapes) {
        return failsWith(status, message, [&] { return Einsum::parse(text, shapes); });
    };
    EXPECT_TRUE(fails(Status::TensorMismatch,
                      "character 4: mode 'j' has extent 3 in operand 0 (axis 1), but 4 in operand 1 (axis 0)",
                      "ij,jk", {{2, 3}, {4, 5}}));
    EXPECT_TRUE(fails(Status::TensorMismatch, "mode 'i' has extent 1", "ii", {{1, 3}}));
    EXPECT_TRUE(fails(Status::TensorMismatch, "mode '...1' has extent 3", "...,...", {{2, 3}, {2}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "character 2: expected a letter", "i1", {{2, 3}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "three dots", "i..", {{2, 3}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "only one ellipsis", "...i...", {{2, 3}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "may follow '->'", "i->i->i", {{2}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "has 2 operands, but 1 was given", "i,j", {{2}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "'i' names 1 mode, but operand 0 has rank 2 (2 x 3)", "i",
                      {{2, 3}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "mode 'k' is in no operand", "i->k", {{2}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "mode 'i' twice", "i->ii", {{2}}));
    EXPECT_TRUE(fails(Status::InvalidExpression, "needs '...' too", "...i->i", {{2, 3}}));
    EXPECT_TRUE(fails(Status::UnsupportedRank, "rank 33", "...,a", {Extents(32, 1), {2}}));
    EXPECT_TRUE(fails(Status::LimitExceeded, "33 operands", std::string(32, ','), std::vector<Extents>(33)));
}

TEST(Einsum, AlignsAnEllipsisAtItsEndWhereverItStands) {
    EXPECT_EQ(Einsum::parse("a...b, ...a -> b...", {{2, 3, 1, 5}, {4, 2}}).resultExtents(),
              (Extents{5, 3, 4}));
}

} // namespace
} // namespace h5prism::ops
