#include "engine/core/records/tree_reports.hpp"

#include "engine/core/number_text.hpp"

#include <fmt/format.h>

namespace h5prism {

std::string formatLargeBytes(double bytes) {
    return bytes < 0x1p63 ? formatBytes(static_cast<std::uint64_t>(bytes)) : fmt::format("{:.3g} B", bytes);
}

} // namespace h5prism
