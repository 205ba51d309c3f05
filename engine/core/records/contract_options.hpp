#pragma once

#include "engine/core/complex.hpp"
#include "engine/core/records/algorithm_preference.hpp"
#include "engine/core/records/contraction_plan.hpp"

#include <optional>
#include <vector>

namespace h5prism {

/// The choices in alpha * einsum(operands...) + beta * addend. The `Operand` is a Source in a request, and an
/// open array in a job.
template <class Operand>
struct ContractOptionsFor {
    std::vector<std::size_t> conjugate{}; ///< The operands to conjugate, counted from 0.
    Complex<double> alpha{1, 0};
    std::optional<Operand> addend{}; ///< It is broadcast to the result as in NumPy.
    Complex<double> beta{1, 0};
    /// Sets the precision of the arithmetic and of the result.
    std::optional<ComputeType> compute{};
    AlgorithmPreference preference{};
};

} // namespace h5prism
