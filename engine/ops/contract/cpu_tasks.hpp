#pragma once

// How both CPU algorithms share a walk among the cores.

#include "engine/ops/contract/walk.hpp"

namespace h5prism::ops::contract {

/// Computes the items from `first` to before `end`.
using ItemRange = std::function<void(const ProductOperands&, std::uint32_t first, std::uint32_t end)>;

struct CpuAlgorithm {
    std::string_view name;
    BoxShape box;
    ModeIndices order;
    double secondsOnOneCore = 0;
    std::function<ItemRange(const Product&, const Walk&)> prepare;
};

/// Offers it as it is, and with its sum split if it has too few items for the cores. Offers nothing if
/// the boxes cannot be walked.
void offerOnCores(const Product& product, const CpuAlgorithm& algorithm, const DeviceProperties& cpu,
                  ProductAlgorithms& offered);

} // namespace h5prism::ops::contract
