#pragma once

#include "engine/ops/stats/summary.hpp"

namespace h5prism::ops::stats {

/// Values without gaps, of float32, float64, int64 or uint64.
struct Values {
    const void* data = nullptr;
    DType dtype = DType::Float64;
    Ruler ruler;
    /// The row-major index of the first value.
    std::uint64_t start = 0;
    std::uint32_t count = 0;
    Mark mark{};
    std::int64_t lowKey = 0;
    std::int64_t highKey = 0;
    bool isSieved = false; ///< Otherwise the sieve keeps every finite value.

    template <class T>
    [[nodiscard]] H5PRISM_HOST_DEVICE Sieve<T> sieve() const {
        return {Ruler::valueOf<T>(lowKey), Ruler::valueOf<T>(highKey), mark};
    }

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

/// The intervals between rising edges, with one more at either end.
struct Slots {
    const std::int64_t* edges = nullptr; ///< The key of the first value of each slot but the lowest.
    std::uint32_t edgeCount = 0;
    /// For a first guess, which the edges confirm.
    double start = 0;
    double perUnit = 0;

    template <class T>
    [[nodiscard]] H5PRISM_HOST_DEVICE std::uint32_t of(T value) const {
        const std::int64_t key = Ruler::keyOf(value);
        const double estimate = (static_cast<double>(value) - start) * perUnit + 1;
        const std::uint32_t guess =
            estimate > 0 ? (estimate < edgeCount ? static_cast<std::uint32_t>(estimate) : edgeCount) : 0;
        std::uint32_t low = guess == 0 || edges[guess - 1] <= key ? guess : 0;
        std::uint32_t high = guess == edgeCount || key < edges[guess] ? guess : edgeCount;
        while (low < high) {
            const std::uint32_t middle = (low + high) / 2;
            if (key < edges[middle]) high = middle;
            else low = middle + 1;
        }
        return low;
    }
};

/// Adds to the count of each slot.
void countOnGpu(const Values& values, const Slots& slots, std::uint64_t* counts, device::Stream& stream);

} // namespace h5prism::ops::stats
