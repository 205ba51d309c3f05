#pragma once

#include "engine/core/tensor.hpp"
#include "engine/decode/tasks.hpp"

#include <span>

namespace h5prism::decode {

/// What turns an array's stored numbers into its values. All of it is in the host's memory.
struct UnpackRules {
    Conversion conversion;
    std::span<const KeyRange> missingRanges{};
    /// What replaces a missing value.
    std::uint64_t missingBits = 0;
    /// 1 where a value is missing whatever it holds, and else 0. It repeats along the array, and has at most
    /// 2^28 bytes.
    std::span<const std::uint8_t> mask{};
    /// They multiply the scale. Each holds for `valuesPerFactor` values, and they repeat along the array.
    std::span<const double> factors{};
    std::uint64_t valuesPerFactor = 1;
};

/// Unpacks real numbers where they lie, and waits for that. `values` has no gaps.
/// The lowest bytes of each element hold its stored number.
///
/// `flags` may be null. It gets a byte for each value: 1 where that is missing but not masked. Returns
/// whether there is such a value.
bool unpack(const UnpackRules& rules, const Tensor& values, std::byte* flags, device::Stream& stream,
            Launcher launcher = launchOnGpu);

} // namespace h5prism::decode
