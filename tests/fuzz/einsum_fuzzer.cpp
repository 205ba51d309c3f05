// An einsum expression against a few small operands.

#include "engine/ops/contract/einsum.hpp"
#include "tests/fuzz/fuzzer.hpp"

void h5prism::fuzz::tryInput(FuzzedDataProvider& input) {
    std::vector<Extents> shapes(input.ConsumeIntegralInRange(0, 3));
    for (Extents& shape : shapes) {
        shape.resize(input.ConsumeIntegralInRange(0, 4));
        for (std::uint64_t& extent : shape) extent = input.ConsumeIntegralInRange(0, 3);
    }
    ops::Einsum einsum;
    if (refuses([&] { einsum = ops::Einsum::parse(input.ConsumeRemainingBytesAsString(), shapes); })) return;

    require(einsum.inputs.size() == shapes.size() && einsum.resultExtents().size() == einsum.output.size());
    for (std::size_t operand = 0; operand < shapes.size(); ++operand) {
        require(einsum.inputs[operand].size() == shapes[operand].size());
        for (std::size_t axis = 0; axis < shapes[operand].size(); ++axis) {
            const std::uint64_t extent = shapes[operand][axis];
            require(extent == 1 || extent == einsum.extents.at(einsum.inputs[operand][axis]));
        }
    }
}
