#include "engine/hdf5/filters/decoders.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

/// Modulo 65535 as libhdf5 takes it: 0 stays 0, and other multiples become 65535.
std::uint64_t fold(std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; }

std::uint32_t checksum(Bytes data) {
    constexpr std::size_t kBytesBetweenFolds = 1U << 20;
    const auto byte = [data](std::size_t at) { return std::to_integer<std::uint64_t>(data[at]); };
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    for (std::size_t at = 0; at < data.size();) {
        const std::size_t end = std::min(data.size(), at + kBytesBetweenFolds);
        for (; at + 1 < end; at += 2) high += low += byte(at) << 8 | byte(at + 1);
        if (at < end) high += low += byte(at++) << 8;
        low = fold(low);
        high = fold(high);
    }
    return static_cast<std::uint32_t>(high << 16 | low);
}

} // namespace

Bytes decodeFletcher32(const Decoding& step) {
    requireIntact(step.input.size() >= 4, "the checksum is missing");
    const Bytes data = step.input.first(step.input.size() - 4);
    std::uint32_t stored = 0;
    for (const std::byte byte : step.input.last(4))
        stored = stored >> 8 | std::to_integer<std::uint32_t>(byte) << 24;
    const std::uint32_t actual = checksum(data);
    // HDF5 before 1.6.3 swapped the bytes of each half.
    const std::uint32_t swapped = (actual & 0x00ff00ffU) << 8 | (actual >> 8 & 0x00ff00ffU);
    requireIntact(stored == actual || stored == swapped, "the checksum does not match");
    return data;
}

} // namespace h5prism::hdf5
