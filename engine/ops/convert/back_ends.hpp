#pragma once

#include "engine/ops/convert/layout.hpp"

namespace h5prism::ops::conversion {

void convertOnCpu(const Layout& layout, const Conversion::Addresses& operands);

/// The most partial reports that convertOnGpu's thread blocks write.
inline constexpr std::uint64_t kMaxPartialReports = 8192;

/// Converts any layout, but is slow for one that transposes. `partials` is needed only for a report.
void convertOnGpu(const Layout& layout, const Conversion::Addresses& operands, LossReport* partials,
                  device::Stream& stream);
/// Converts a layout that copies, or changes only the precision. It reports nothing.
void permuteOnGpu(Layout layout, const void* source, void* target, device::Stream& stream);

} // namespace h5prism::ops::conversion
