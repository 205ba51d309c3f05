#include "engine/ops/reduce/fold.hpp"

#include <algorithm>
#include <cstdlib>

namespace h5prism::ops {
namespace {

bool needsWideStates(DType input, Combine combine, std::uint64_t count) {
    constexpr unsigned kExactBits = 53;
    if (!isInteger(input) || isComplex(input)) return false;
    const std::size_t bits = 8 * byteSize(input);
    return bits > kExactBits || (combine == Combine::Add && count > 1ULL << (kExactBits - bits));
}

} // namespace

Fold::Fold(DType input, const Extents& extents, const Axes& axes, const ReductionOptions& options)
    : reduced(extents.size()),
      resultExtents(reducedExtents(extents, axes)),
      resultType(reducedType(input, options.op)) {
    if (!isFold(options.op)) {
        throw Error(Status::NotSupported, "A reduction of tensors has no " +
                                              std::string(reduceOpName(options.op)) +
                                              "; take it of an array, with datasets::reduce");
    }
    Extents gone;
    for (const std::size_t axis : axes) {
        reduced[axis] = true;
        gone.push_back(extents[axis]);
    }
    const std::uint64_t count = elementCount(gone);
    if (options.op == ReduceOp::Min) rule.combine = Combine::Min;
    if (options.op == ReduceOp::Max) rule.combine = Combine::Max;
    if (rule.combine != Combine::Add && count == 0 && isInteger(input)) {
        throw Error(Status::InvalidArgument, "There is no " + std::string(reduceOpName(options.op)) +
                                                 " of an empty array of integers: the shape is " +
                                                 formatExtents(extents));
    }
    rule.part = partType(input);
    rule.pairs = isComplex(input);
    rule.skipNan =
        (options.skipNan || count == 0) && !isInteger(input); // Skipping starts min and max at NaN.
    rule.wide = needsWideStates(input, rule.combine, count);
    if (options.op != ReduceOp::Mean) return;
    divisor = static_cast<double>(count);
    if (rule.skipNan) {
        countRule = rule;
        countRule->counts = true;
    }
}

Strides Fold::spread(const Strides& states) const {
    Strides spreadOut(reduced.size());
    auto next = states.begin();
    for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
        if (!reduced[axis]) spreadOut[axis] = *next++ * static_cast<std::int64_t>(parts());
    }
    return spreadOut;
}

Box Fold::project(const Box& box) const {
    Box projected;
    for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
        if (reduced[axis]) continue;
        projected.origin.push_back(box.origin[axis]);
        projected.extents.push_back(box.extents[axis]);
    }
    return projected;
}

Loops loopsOver(const TensorDescriptor& input, const Strides& states) {
    const std::int64_t parts = isComplex(input.dtype()) ? 2 : 1;
    Loops loops;
    loops.reserve(input.rank() + 1);
    for (std::size_t axis = 0; axis < input.rank(); ++axis) {
        loops.push_back(
            {static_cast<std::int64_t>(input.extents()[axis]), input.strides()[axis] * parts, states[axis]});
    }
    if (parts == 2) loops.push_back({2, 1, 1});
    return loops;
}

Loops collapse(Loops loops) {
    const auto order = [](const Loop& loop) { return std::pair(std::abs(loop.in), std::abs(loop.out)); };
    std::ranges::sort(loops, std::greater(), order);
    loops.resize(joinLoops(loops).size());
    return loops;
}

Error sumDoesNotFit(DType dtype) {
    return {Status::ValueOutOfRange,
            "A sum does not fit " + std::string(dtypeName(dtype)) + "; ask for float64"};
}

} // namespace h5prism::ops
