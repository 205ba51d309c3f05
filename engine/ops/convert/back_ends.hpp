#pragma once

#include "engine/ops/convert/layout.hpp"

namespace h5prism::ops::conversion {

void convertOnCpu(const Layout& layout, const Conversion::Addresses& operands);

/// Room for the partial reports of convertOnGpu's blocks.
inline constexpr std::uint64_t kMaxPartialReports = 8192;

/// Any layout, but slowly one that transposes. `partials` is needed only for a report.
void convertOnGpu(const Layout& layout, const Conversion::Addresses& operands, LossReport* partials,
                  device::Stream& stream);
/// For a layout that copies, or changes only the precision. It reports nothing.
void permuteOnGpu(Layout layout, const void* source, void* target, device::Stream& stream);

} // namespace h5prism::ops::conversion
