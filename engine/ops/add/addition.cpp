#include "engine/ops/add/addition.hpp"

namespace h5prism::ops {

Addition::Addition(const TensorDescriptor& a, const TensorDescriptor& b, const TensorDescriptor& result,
                   std::optional<ComputeType> compute, const std::string& tag)
    : a_(a),
      b_(b),
      result_(result),
      swapped_(a == result),
      contraction_("...->...", {broadcast(swapped_ ? b : a, result.extents(), swapped_ ? "B" : "A")}, result,
                   {.addend = broadcast(swapped_ ? a : b, result.extents(), swapped_ ? "A" : "B"),
                    .compute = compute.value_or(
                        partType(contractionType({a.dtype(), b.dtype(), result.dtype()})) == DType::Float64
                            ? ComputeType::Float64
                            : ComputeType::Float32),
                    .tag = tag}),
      // Two multiplications and an addition.
      flops_(static_cast<double>(result.size()) * (isComplex(result.dtype()) ? 14 : 3)) {}

Addition::Addresses Addition::addressesOf(const Operands& operands, Device device) const {
    return {operands.a.dataFor(a_, device, "a"), operands.b.dataFor(b_, device, "b"),
            operands.result.dataFor(result_, device, "result"), operands.alpha, operands.beta};
}

std::vector<Algorithm<Addition::Addresses>> Addition::algorithms(const Context& context) const {
    std::vector<Algorithm<Addresses>> algorithms;
    for (Algorithm<Contraction::Addresses>& algorithm : contraction_.algorithms(context)) {
        algorithms.push_back(
            {algorithm.cost, [run = std::move(algorithm.run), swapped = swapped_](
                                 Addresses given, Workspace workspace, device::Stream& stream) {
                 if (swapped) given = {given.b, given.a, given.result, given.beta, given.alpha};
                 run({{given.a}, given.result, given.b, given.alpha, given.beta}, workspace, stream);
             }});
    }
    return algorithms;
}

} // namespace h5prism::ops
