#pragma once

#include "engine/core/records/contraction_plan.hpp"
#include "engine/core/tensor.hpp"
#include "engine/ops/plan.hpp"

#include <optional>

namespace h5prism::ops {

namespace contract {
struct Schedule;
}

/// The type that a contraction of such operands computes in: NumPy's promotion, but at least float32,
/// and float64 if all are integers. `compute` sets the precision instead.
[[nodiscard]] DType contractionType(const std::vector<DType>& operands,
                                    std::optional<ComputeType> compute = {});

struct ContractionOptions {
    std::vector<std::size_t> conjugate{}; ///< Inputs, counted from 0.
    /// C. It is broadcast to the result as in NumPy.
    std::optional<TensorDescriptor> addend{};
    /// Empty takes the precision of the inputs' promoted type, or the result's if that is greater.
    std::optional<ComputeType> compute{};
    std::string tag{};
};

/// D = alpha * einsum(expression, inputs...) + beta * C, for tensors of any strides.
class Contraction {
public:
    /// On the plan's device; on a GPU, aligned to their elements' size. The result may be the addend
    /// if both have one descriptor, but must not overlap anything else.
    struct Operands {
        OperandList<InputOperand> inputs;
        OutputOperand result{};
        InputOperand addend{}; ///< Not read if beta is 0.
        Complex<double> alpha{1, 0};
        Complex<double> beta{1, 0};
    };
    struct Addresses {
        std::vector<const void*> inputs;
        void* result = nullptr;
        const void* addend = nullptr;
        Complex<double> alpha{1, 0};
        Complex<double> beta{1, 0};
    };

    /// The inputs may have any type; the result is float32, float64, complex64 or complex128.
    /// Throws InvalidExpression, TensorMismatch, InvalidArgument or InvalidTensorDescriptor.
    Contraction(std::string_view expression, const std::vector<TensorDescriptor>& inputs,
                const TensorDescriptor& result, const ContractionOptions& options = {});

    /// Of the arithmetic. If it is real, so must alpha and beta be.
    [[nodiscard]] DType scalarType() const;
    /// Of the products, such as "(0 (1 2))".
    [[nodiscard]] const std::string& order() const;
    /// The workspace that every algorithm needs, for converted inputs and intermediate results.
    [[nodiscard]] std::uint64_t intermediateBytes() const;

    [[nodiscard]] Addresses addressesOf(const Operands& operands, Device device) const;
    [[nodiscard]] std::string key() const { return key_; }
    [[nodiscard]] double flops() const;
    [[nodiscard]] std::uint64_t movedBytes() const { return movedBytes_; }
    /// "direct", "tiled", "blas" and on a GPU "blas64", as far as they can run here. With several
    /// products, also "mixed": the quickest for each.
    [[nodiscard]] std::vector<Algorithm<Addresses>> algorithms(const Context& context) const;

private:
    std::vector<TensorDescriptor> inputs_;
    TensorDescriptor result_;
    std::optional<TensorDescriptor> addend_;
    std::shared_ptr<const contract::Schedule> schedule_;
    std::string key_;
    std::uint64_t movedBytes_ = 0;
};

/// The tensor with those extents, repeated along the axes that it lacks or has only once, as NumPy
/// does. Throws TensorMismatch, calling it `what`.
[[nodiscard]] TensorDescriptor broadcast(const TensorDescriptor& tensor, const Extents& extents,
                                         const std::string& what);

} // namespace h5prism::ops
