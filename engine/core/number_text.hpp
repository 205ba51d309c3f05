#pragma once

#include "engine/core/dtype.hpp"

#include <cstdint>
#include <string>

namespace h5prism {

/// The shortest text that reads back as the same element: "0.1", "nan", "-inf", "1-2.5j".
/// `element` need not be aligned. A Bit is one byte.
[[nodiscard]] std::string formatNumber(DType dtype, const void* element);

/// "512 B", "1.5 GiB".
[[nodiscard]] std::string formatBytes(std::uint64_t bytes);

} // namespace h5prism
