#include "engine/device/devices.hpp"
#include "engine/ops/reduce/folding.hpp"

namespace h5prism::ops {

std::string Folding::key() const { return input.text(); }

std::vector<Algorithm<Folding::Addresses>> Folding::algorithms(const Context& /*context*/) const {
    throw Error(Status::GpuError, device::whyNoGpu());
}

std::vector<Algorithm<Reduction::Addresses>> gpuAlgorithms(const Reduction& reduction,
                                                           const Context& context) {
    return Folding{reduction.input()}.algorithms(context);
}

} // namespace h5prism::ops
