#pragma once

#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// NumPy's concatenate, or its stack, with all that the parts say of their units and their axes. There is at
/// least one part. `axis` is one of the result's, and `name` is for messages. Dates are converted to the
/// first part's units. Throws TensorMismatch for a part that does not fit.
[[nodiscard]] stream::Array join(const std::vector<stream::Array>& arrays, std::size_t axis, bool stacks,
                                 std::string name);

} // namespace h5prism::datasets
