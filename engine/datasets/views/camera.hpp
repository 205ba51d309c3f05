#pragma once

#include "engine/core/picture.hpp"
#include "engine/datasets/views/projection.hpp"

#include <functional>

namespace h5prism::datasets {

/// One picture. `onPartial`, if set, gets it unfinished a few times a second.
[[nodiscard]] Picture shoot(const Projection& projection, const Shot& shot, const Job& job,
                            const std::function<void(Picture)>& onPartial = {});

/// A block's values without gaps, in `scratch` unless they are so already.
[[nodiscard]] const void* denseValues(const ConstTensor& values, HostBytes& scratch);

} // namespace h5prism::datasets
