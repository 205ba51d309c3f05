#include "engine/ops/contract/back_ends.hpp"

namespace h5prism::ops::contract {

void offerOnGpu(const Product& /*product*/, const DeviceProperties& /*gpu*/, ProductAlgorithms& /*offered*/) {
}

} // namespace h5prism::ops::contract
