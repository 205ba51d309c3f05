// bench_contract DEVICE ALGORITHM CASE...
// A case is "TYPE EXPRESSION SHAPE...", with shapes such as 4x5. The algorithm may be "".

#include "engine/device/copy.hpp"
#include "engine/ops/contract/contraction.hpp"
#include "engine/ops/convert/convert.hpp"
#include "tests/bench/timing.hpp"

#include <random>
#include <sstream>

namespace {

using namespace h5prism;

Extents parseShape(const std::string& text) {
    Extents extents;
    std::istringstream words(text);
    for (std::string word; std::getline(words, word, 'x');) extents.push_back(std::stoull(word));
    return extents;
}

/// Repeats a random block, since zeros can be quicker than real data.
device::Memory randomValues(const TensorDescriptor& tensor, device::Stream& stream) {
    constexpr std::uint64_t kBlock = 100'003;
    HostTensor block(DType::Float32, {kBlock});
    std::mt19937 random(1);
    for (float& value : block.values<float>()) value = std::uniform_real_distribution<float>(-1, 1)(random);
    const device::OwnedTensor source = device::copyTo(stream.device(), block.view());
    const DType part = partType(tensor.dtype());
    const auto filled =
        TensorDescriptor::rowMajor(part, {divideUp(tensor.spanBytes() / byteSize(part), kBlock), kBlock});
    device::Memory memory(stream.device(), filled.spanBytes());
    ops::convert(
        {filled, memory.data(), stream.device()},
        {ops::broadcast(source.descriptor(), filled.extents(), ""), source.view().data, stream.device()},
        stream);
    stream.synchronize();
    return memory;
}

void timeCase(const ops::Context& context, const std::string& algorithm, const std::string& text) {
    std::istringstream words(text);
    std::string type, expression;
    words >> type >> expression;
    device::Stream stream(context.device());
    std::vector<Extents> shapes;
    std::vector<TensorDescriptor> inputs;
    std::vector<device::Memory> values;
    ops::Contraction::Operands operands;
    for (std::string shape; words >> shape;) {
        inputs.push_back(
            TensorDescriptor::rowMajor(parseDType(type), shapes.emplace_back(parseShape(shape))));
        operands.inputs.push_back(values.emplace_back(randomValues(inputs.back(), stream)).data());
    }
    const auto result =
        TensorDescriptor::rowMajor(parseDType(type), ops::Einsum::parse(expression, shapes).resultExtents());
    const auto plan = context.plan(ops::Contraction(expression, inputs, result), {algorithm});
    const std::string name = text + ' ' + plan->algorithm();

    if (context.device().isGpu()) {
        const device::Memory workspace(context.device(), plan->workspaceBytes());
        operands.result = values.emplace_back(context.device(), result.spanBytes()).data();
        const int repeats = plan->estimatedSeconds() > 5e-3 ? 1 : 3;
        bench::timeOnStream(name, repeats, stream,
                            [&] { plan->execute(operands, {workspace.data(), workspace.size()}, stream); });
        return;
    }
    // Like NumPy, each call pays for its memory.
    bench::timeOnHost(name, 5, [&] {
        const HostBytes workspace(plan->workspaceBytes());
        const HostBytes output(result.spanBytes());
        operands.result = output.data();
        plan->execute(operands, {workspace.data(), workspace.size()}, stream);
    });
}

} // namespace

int main(int argc, char** argv) {
    return bench::runMain(argc, argv, [](const std::vector<std::string>& arguments) {
        const ops::Context context(parseDeviceChoice(arguments.at(0)).value());
        for (std::size_t i = 2; i < arguments.size(); ++i) timeCase(context, arguments[1], arguments[i]);
    });
}
