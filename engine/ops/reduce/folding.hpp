#pragma once

#include "engine/ops/reduce/fold.hpp"

namespace h5prism::ops {

/// The GPU's part of a reduction: an operation that overwrites states with the folds of a tensor.
struct Folding {
    using Addresses = Reduction::Addresses;
    using Operands = Addresses;

    struct Target {
        FoldRule rule;
        Strides strides; ///< From Fold::spread.
        /// Sums that a double holds exactly are stored as 64-bit integers, which finishes them.
        bool asIntegers = false;
    };

    TensorDescriptor input;
    std::vector<Target> targets{};

    [[nodiscard]] static Addresses addressesOf(const Operands& operands, Device /*device*/) {
        return operands;
    }
    [[nodiscard]] std::string key() const;
    [[nodiscard]] std::uint64_t movedBytes() const { return input.size() * byteSize(input.dtype()); }
    [[nodiscard]] std::vector<Algorithm<Addresses>> algorithms(const Context& context) const;
};

/// The ways to run a whole Reduction on a GPU.
[[nodiscard]] std::vector<Algorithm<Reduction::Addresses>> gpuAlgorithms(const Reduction& reduction,
                                                                         const Context& context);

} // namespace h5prism::ops
