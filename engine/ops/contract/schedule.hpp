#pragma once

// A contraction as conversions and products, and the place of everything between them.

#include "engine/ops/contract/contraction.hpp"
#include "engine/ops/contract/einsum.hpp"
#include "engine/ops/contract/product.hpp"

namespace h5prism::ops::contract {

/// An input, a place in the workspace, or else the result.
struct Slot {
    std::optional<std::size_t> input{};
    std::optional<std::uint64_t> offset{};
};

struct Copy {
    TensorDescriptor source;
    TensorDescriptor target;
};

struct InputConversion {
    Copy copy;
    Slot from;
    Slot to;
};

struct ScheduledProduct {
    Product product;
    std::array<Slot, 3> slots;
    /// If the product only moves elements.
    std::optional<Copy> permutation{};
};

struct Schedule {
    Schedule(const Einsum& einsum, const std::vector<TensorDescriptor>& inputs,
             const TensorDescriptor& result, const ContractionOptions& options);

    DType dtype;
    bool hasAddend;
    /// The result in `dtype`, which the last product writes.
    TensorDescriptor target;
    Slot targetSlot;

    std::vector<InputConversion> conversions;
    std::optional<Copy> addendToTarget;
    /// None if the result is empty. If only the sum is, one that copies the addend.
    std::vector<ScheduledProduct> products;
    bool sumIsEmpty = false;
    std::optional<Copy> targetToResult;

    std::uint64_t workspaceBytes = 0;
    double flops = 0;
    std::string order;
};

} // namespace h5prism::ops::contract
