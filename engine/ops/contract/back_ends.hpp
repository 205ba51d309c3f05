#pragma once

// Each function appends the algorithms of one back end that can run the product. The product's modes
// are merged, and it has at least as many rows as columns.

#include "engine/ops/contract/product.hpp"

namespace h5prism::ops::contract {

void offerDirectOnCpu(const Product& product, const DeviceProperties& cpu, ProductAlgorithms& offered);
void offerTiledOnCpu(const Product& product, const DeviceProperties& cpu, ProductAlgorithms& offered);
void offerBlasOnCpu(const Product& product, const DeviceProperties& cpu, ProductAlgorithms& offered);

/// All three below; in a build without a GPU toolkit, nothing.
void offerOnGpu(const Product& product, const DeviceProperties& gpu, ProductAlgorithms& offered);
void offerDirectOnGpu(const Product& product, const DeviceProperties& gpu, ProductAlgorithms& offered);
void offerTiledOnGpu(const Product& product, const DeviceProperties& gpu, ProductAlgorithms& offered);
/// The quickest direct one that needs no workspace.
[[nodiscard]] ProductAlgorithm directOnGpu(const Product& product, const DeviceProperties& gpu);
void offerBlasOnGpu(const Product& product, const DeviceProperties& gpu, ProductAlgorithms& offered);

} // namespace h5prism::ops::contract
