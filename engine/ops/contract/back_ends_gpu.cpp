#include "engine/ops/contract/back_ends.hpp"

namespace h5prism::ops::contract {

void offerOnGpu(const Product& product, const DeviceProperties& gpu, ProductAlgorithms& offered) {
    offerDirectOnGpu(product, gpu, offered);
    if (product.unary) return;
    offerTiledOnGpu(product, gpu, offered);
    offerBlasOnGpu(product, gpu, offered);
}

} // namespace h5prism::ops::contract
