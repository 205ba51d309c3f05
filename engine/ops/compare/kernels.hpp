#pragma once

#include "engine/ops/compare/tally.hpp"

namespace h5prism::ops::compare {

/// Elements without gaps, of a 64-bit integer type or a real or complex float32 or float64.
struct Side {
    const void* data = nullptr;
    DType dtype = DType::Float64;
    Mark mark{};

    H5PRISM_HOST_DEVICE Element operator[](std::uint32_t index) const {
        switch (dtype) {
        case DType::Float32: return Element::of(static_cast<const float*>(data)[index], mark);
        case DType::Int64: return Element::of(static_cast<const std::int64_t*>(data)[index], mark);
        case DType::UInt64: return Element::of(static_cast<const std::uint64_t*>(data)[index], mark);
        case DType::Complex64: return Element::of(static_cast<const Complex<float>*>(data)[index]);
        case DType::Complex128: return Element::of(static_cast<const Complex<double>*>(data)[index]);
        default: return Element::of(static_cast<const double*>(data)[index], mark);
        }
    }
};

struct Pairs {
    Side a;
    Side b;
    Tolerance tolerance;
    /// The row-major index of the first pair.
    std::uint64_t start = 0;
    std::uint32_t count = 0;
    double* difference = nullptr; ///< May be null.
    bool complex = false;         ///< Then each difference is two doubles.

    H5PRISM_HOST_DEVICE void add(Tally& tally, std::uint32_t index, const Element& left,
                                 const Element& right) const {
        tally.add(left, right, start + index, tolerance);
        if (difference == nullptr) return;
        if (complex) reinterpret_cast<Complex<double>*>(difference)[index] = left - right;
        else difference[index] = (left - right).re;
    }
};

[[nodiscard]] Tally tallyOnCpu(const Pairs& pairs);

inline constexpr std::uint64_t kGpuPartialBytes = 128 << 10;
/// Merges into `total`, or overwrites it if the pairs start at 0.
void tallyOnGpu(const Pairs& pairs, Tally* total, void* partials, device::Stream& stream);

} // namespace h5prism::ops::compare
