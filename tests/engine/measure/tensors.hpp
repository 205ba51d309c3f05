#pragma once

#include "engine/device/copy.hpp"

#include <hwy/highway.h>

#include <vector>

namespace h5prism::test {

template <class T>
device::OwnedTensor tensorOn(Device device, const std::vector<T>& values, Extents extents = {}) {
    if (extents.empty()) extents = {values.size()};
    return device::copyTo(device, {TensorDescriptor::rowMajor(kDTypeOf<T>, extents), values.data()});
}

/// Runs `body` once on a GPU, and on the CPU once for each instruction set that it has.
template <class Body>
void forEachTarget(Device device, const Body& body) {
    if (device.isGpu()) return body();
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        body();
    }
    hwy::SetSupportedTargetsForTest(0);
}

} // namespace h5prism::test
