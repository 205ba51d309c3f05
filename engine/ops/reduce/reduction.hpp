#pragma once

#include "engine/core/records/reduce_op.hpp"
#include "engine/core/tensor.hpp"
#include "engine/ops/plan.hpp"

#include <string>
#include <vector>

namespace h5prism::ops {

struct ReductionOptions {
    ReduceOp op = ReduceOp::Sum;
    /// A complex value is left out if either part is NaN.
    bool skipNan = false;
};

/// Sums are int64, uint64, float64 or complex128, means float64 or complex128; min and max keep the
/// type. Throws UnsupportedDatatype for the min or max of complex numbers.
[[nodiscard]] DType reducedType(DType input, ReduceOp op);
/// Throws InvalidArgument for an axis that is repeated or outside.
[[nodiscard]] Extents reducedExtents(const Extents& input, const Axes& axes);

/// Sum, mean, min or max of one tensor over several sets of axes at once.
class Reduction {
public:
    struct Output {
        Axes axes;
        /// Of reducedExtents and reducedType, with any strides. An integer sum may also go to
        /// float64; in its own type, execution throws ValueOutOfRange if it does not fit.
        TensorDescriptor descriptor;
    };
    struct Operands {
        InputOperand input{};
        OperandList<OutputOperand> outputs;
    };
    struct Addresses {
        const void* input = nullptr;
        std::vector<void*> outputs;
    };

    /// Throws TensorMismatch if an output does not fit the input.
    Reduction(TensorDescriptor input, std::vector<Output> outputs, ReductionOptions options = {},
              std::string tag = {});

    [[nodiscard]] const TensorDescriptor& input() const { return input_; }
    [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }
    [[nodiscard]] const ReductionOptions& options() const { return options_; }
    [[nodiscard]] const std::string& tag() const { return tag_; }
    [[nodiscard]] DType scalarType() const { return reducedType(input_.dtype(), options_.op); }

    [[nodiscard]] Addresses addressesOf(const Operands& operands, Device device) const;
    [[nodiscard]] std::string key() const;
    [[nodiscard]] double flops() const;
    [[nodiscard]] std::uint64_t movedBytes() const;
    [[nodiscard]] std::vector<Algorithm<Addresses>> algorithms(const Context& context) const;

private:
    TensorDescriptor input_;
    std::vector<Output> outputs_;
    ReductionOptions options_;
    std::string tag_;
};

/// Sums `input` along each of its axes: `sums[i]` gets it with axis `i` summed away. All tensors lie
/// on the stream's device. It plans, allocates the workspace and waits; use a Plan to do less.
void sumAlongEachAxis(const ConstTensor& input, const std::vector<Tensor>& sums, device::Stream& stream);

} // namespace h5prism::ops
