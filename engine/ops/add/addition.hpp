#pragma once

#include "engine/ops/contract/contraction.hpp"

namespace h5prism::ops {

/// D = alpha * A + beta * B, element by element. A and B are broadcast to D as in NumPy, and may have
/// any type and strides. It is a contraction that sums nothing.
class Addition {
public:
    /// The result may be A or B if it has that one's descriptor.
    struct Operands {
        InputOperand a{};
        InputOperand b{};
        OutputOperand result{};
        Complex<double> alpha{1, 0};
        Complex<double> beta{1, 0};
    };
    struct Addresses {
        const void* a = nullptr;
        const void* b = nullptr;
        void* result = nullptr;
        Complex<double> alpha{1, 0};
        Complex<double> beta{1, 0};
    };

    /// The result is float32, float64, complex64 or complex128. Throws TensorMismatch.
    Addition(const TensorDescriptor& a, const TensorDescriptor& b, const TensorDescriptor& result,
             std::optional<ComputeType> compute = {}, const std::string& tag = {});

    [[nodiscard]] DType scalarType() const { return contraction_.scalarType(); }

    [[nodiscard]] Addresses addressesOf(const Operands& operands, Device device) const;
    [[nodiscard]] std::string key() const { return a_.text() + b_.text() + contraction_.key(); }
    [[nodiscard]] double flops() const { return flops_; }
    [[nodiscard]] std::uint64_t movedBytes() const { return contraction_.movedBytes(); }
    [[nodiscard]] std::vector<Algorithm<Addresses>> algorithms(const Context& context) const;

private:
    TensorDescriptor a_;
    TensorDescriptor b_;
    TensorDescriptor result_;
    /// A is the contraction's addend, which costs no copy if it lies like the result.
    bool swapped_;
    Contraction contraction_;
    double flops_;
};

} // namespace h5prism::ops
