#pragma once

// Tensors whose values follow a formula, so that `check_cells` in harness.py can check a result of any size.

#include <fmt/format.h>
#include <h5prism/ops.hpp>

#include <algorithm>
#include <string>

namespace h5prism::bench {

/// Values from `low` to `low + 100` in no order. A complex element takes two of them.
inline device::OwnedTensor patternTensor(DType dtype, const Extents& extents, double low,
                                         device::Stream& stream) {
    constexpr std::uint64_t kPeriod = 1'000'003;
    HostTensor exact(DType::Float64, {kPeriod});
    std::uint64_t index = 0;
    for (double& value : exact.values<double>()) {
        value = low + static_cast<double>(100 * (index * index * 7919 % kPeriod)) / kPeriod;
        ++index;
    }
    HostTensor rounded(partType(dtype), {kPeriod});
    ops::convert(rounded.view(), exact.view());
    const device::OwnedTensor period = device::copyTo(stream.device(), rounded.view());

    device::OwnedTensor tensor(stream.device(), dtype, extents);
    const std::uint64_t bytes = tensor.descriptor().spanBytes();
    for (std::uint64_t done = 0; done < bytes; done += rounded.bytes().size()) {
        device::copyBytes(static_cast<std::byte*>(tensor.view().data) + done, stream.device(),
                          period.view().data, stream.device(), std::min(rounded.bytes().size(), bytes - done),
                          stream);
    }
    stream.synchronize();
    return tensor;
}

/// Prints the flat index and both parts of the last cell of a row-major result, and of some others.
inline void printCells(const std::string& name, const ConstTensor& result, device::Stream& stream) {
    constexpr std::uint64_t kCells = 8;
    const std::uint64_t size = result.descriptor.size();
    const std::size_t bytes = byteSize(result.dtype());
    HostTensor stored(result.dtype(), {1});
    HostTensor wide(DType::Complex128, {1});
    fmt::print("cells {}\t", name);
    for (std::uint64_t cell = 0; cell < kCells; ++cell) {
        const std::uint64_t index = size - 1 - cell * 2'654'435'761 % size;
        device::copyBytes(stored.view().data, Device::cpu(),
                          static_cast<const std::byte*>(result.data) + index * bytes, result.device, bytes,
                          stream);
        stream.synchronize();
        ops::convert(wide.view(), stored.view());
        const Complex<double> value = wide.values<Complex<double>>().front();
        fmt::print("{} {} {} ", index, value.re, value.im);
    }
    fmt::print("\n");
}

} // namespace h5prism::bench
