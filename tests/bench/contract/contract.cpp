// bench_contract DEVICE ALGORITHM CASE...
// A case is "TYPE EXPRESSION SHAPE...", with shapes such as 4,5. The algorithm may be "".

#include "tests/bench/command_words.hpp"
#include "tests/bench/pattern.hpp"
#include "tests/bench/timing.hpp"

#include <sstream>

#include "engine/ops/contract/einsum.hpp"

namespace {

using namespace h5prism;

void timeCase(const ops::Context& context, const std::string& algorithm, const std::string& text) {
    std::istringstream words(text);
    std::string type, expression;
    words >> type >> expression;
    device::Stream stream(context.device());
    std::vector<Extents> shapes;
    std::vector<TensorDescriptor> inputs;
    std::vector<device::OwnedTensor> values;
    ops::Contraction::Operands operands;
    for (std::string shape; words >> shape;) {
        shapes.push_back(bench::parseList<std::uint64_t>(shape));
        values.push_back(bench::patternTensor(parseDType(type), shapes.back(), -50, stream));
        inputs.push_back(values.back().descriptor());
        operands.inputs.push_back(values.back().view().data);
    }
    const auto result =
        TensorDescriptor::rowMajor(parseDType(type), ops::Einsum::parse(expression, shapes).resultExtents());
    const auto plan = context.plan(ops::Contraction(expression, inputs, result), {algorithm});
    const std::string name = text + ' ' + plan->algorithm();

    device::OwnedTensor checked(context.device(), result);
    const device::Memory kept(context.device(), plan->workspaceBytes());
    operands.result = checked.view().data;
    const auto queue = [&] { plan->execute(operands, {kept.data(), kept.size()}, stream); };
    queue();
    bench::printCells(text, checked.view(), stream);
    if (context.device().isGpu()) {
        bench::timeOnStream(name, plan->estimatedSeconds() > 5e-3 ? 1 : 3, stream, queue);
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
        const std::string& algorithm = arguments.at(1);
        bench::forEachCase(std::span(arguments).subspan(2),
                           [&](const std::string& text) { timeCase(context, algorithm, text); });
    });
}
