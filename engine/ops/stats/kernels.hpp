#pragma once

#include "engine/ops/stats/summary.hpp"

namespace h5prism::ops::stats {

/// Values without gaps, of float32, float64, int64 or uint64.
struct Values {
    const void* data = nullptr;
    DType dtype = DType::Float64;
    Ruler ruler;
    std::uint64_t start = 0; ///< The position of the first.
    std::uint32_t count = 0;

    /// Calls `use` with a pointer of their type.
    template <class Use>
    auto visit(const Use& use) const {
        if (dtype == DType::Float32) return use(static_cast<const float*>(data));
        if (dtype == DType::Int64) return use(static_cast<const std::int64_t*>(data));
        if (dtype == DType::UInt64) return use(static_cast<const std::uint64_t*>(data));
        return use(static_cast<const double*>(data));
    }
};

[[nodiscard]] Summary summarizeOnCpu(const Values& values);

inline constexpr std::uint64_t kGpuPartialBytes = 128 << 10;
/// Merges into `total`, or overwrites it if the values start at 0.
void summarizeOnGpu(const Values& values, Summary* total, void* partials, device::Stream& stream);

} // namespace h5prism::ops::stats
