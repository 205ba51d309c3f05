// bench_sum DEVICE CASE...    The sums along each axis of a tensor, where a case is "float32 640,700,800".

#include "tests/bench/command_words.hpp"
#include "tests/bench/pattern.hpp"
#include "tests/bench/timing.hpp"

#include <h5prism/datasets.hpp>

namespace h5prism::bench {
namespace {

void timeTensor(Device device, const std::string& name) {
    std::string type, shape;
    std::istringstream(name) >> type >> shape;
    const DType dtype = parseDType(type);
    const Extents extents = parseList<std::uint64_t>(shape);
    device::Stream stream(device);
    const device::OwnedTensor input = patternTensor(dtype, extents, 0, stream);
    std::vector<device::OwnedTensor> sums;
    std::vector<ops::Reduction::Output> outputs;
    ops::Reduction::Operands operands{input.view().data};
    for (const Axes& axes : datasets::eachAxis(extents.size())) {
        sums.emplace_back(stream.device(), ops::reducedType(dtype, ReduceOp::Sum),
                          ops::reducedExtents(extents, axes));
        outputs.push_back({axes, sums.back().descriptor()});
        operands.outputs.push_back(sums.back().view().data);
    }
    const ops::Plan plan(ops::Context(stream.device()), ops::Reduction(input.descriptor(), outputs));
    const device::Memory workspace(stream.device(), plan.workspaceBytes());
    const auto queue = [&] { plan.execute(operands, {workspace.data(), workspace.size()}, stream); };
    queue();
    for (std::size_t axis = 0; axis < sums.size(); ++axis)
        printCells(fmt::format("{} {}", name, axis), sums[axis].view(), stream);
    timeOnStream(name, 5, stream, queue);
}

void run(const std::vector<std::string>& words) {
    const Device device = parseDeviceChoice(words.at(0)).value();
    forEachCase(std::span(words).subspan(1), [&](const std::string& name) { timeTensor(device, name); });
}

} // namespace
} // namespace h5prism::bench

int main(int argc, char** argv) { return h5prism::bench::runMain(argc, argv, h5prism::bench::run); }
