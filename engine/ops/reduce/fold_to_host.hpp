#pragma once

#include "engine/ops/reduce/folding.hpp"

#include <span>

namespace h5prism::ops {

/// One fold, and the host memory for its states.
struct HostStates {
    Folding::Target target;
    std::span<std::byte> memory;
};

/// Overwrites the states with the folds of a tensor on the context's GPU, and waits for that.
void foldToHost(std::span<const HostStates> all, const ConstTensor& values, const Context& context);

} // namespace h5prism::ops
