#include "engine/ops/contract/gpu_model.hpp"

#include "engine/core/shape.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ops::contract {
namespace {

constexpr double kLanes = 128;
constexpr double kShareOfPeakBandwidth = 0.885;
constexpr double kStartClocks = 16'000;

} // namespace

GpuModel::GpuModel(const DeviceProperties& properties, const Product& product)
    : gpu(properties),
      footprints(footprintModels(product)),
      bytes{product.bytes(kA), product.bytes(kB), product.bytes(kD)},
      multiprocessors(gpu.multiprocessors),
      multiplications(
          partType(product.dtype) == DType::Float32 ? kLanes : kLanes * gpu.float64Flops / gpu.float32Flops),
      clocksPerSecond_(gpu.float32Flops / (2 * kLanes * multiprocessors)),
      bytesPerClock_(kShareOfPeakBandwidth * gpu.bytesPerSecond / (clocksPerSecond_ * multiprocessors)) {}

std::uint32_t GpuModel::residentBlocks(std::uint32_t threads, int registers,
                                       std::uint64_t sharedBytes) const {
    constexpr std::uint64_t kReservedBytes = 1024;
    constexpr std::uint64_t kSchedulers = 4; // Each has its own share of the registers.
    const std::uint64_t warps = std::min<std::uint64_t>(
        gpu.registersPerBlock / (kSchedulers * 32 * roundUp(registers, 8)) * kSchedulers,
        gpu.threadsPerMultiprocessor / 32);
    const std::uint64_t blocks = std::min(warps / divideUp(threads, 32),
                                          gpu.sharedMemoryPerMultiprocessor / (sharedBytes + kReservedBytes));
    return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(blocks, 1, 32));
}

double GpuModel::memoryClocks(Role role, const Footprint& footprint, const Grid& grid) const {
    // What starting a run costs, in bytes. A sector that is written in part must be read first.
    const double start = role == kD ? 19 + 53 * footprint.misaligned() : 14 + 2 * footprint.misaligned();
    return bytes[role] * (role == kD ? grid.parts : 1) * (1 + start / footprint.runBytes) /
           (grid.items * bytesPerClock_);
}

double GpuModel::seconds(const ItemClocks& item, const Grid& grid) const {
    const auto round = [&](double blocks) {
        const double mean = blocks / multiprocessors;
        return overlapped(
            {mean * item.memory, mean * item.cache, std::ceil(mean) * item.multiprocessor, item.alone});
    };
    const double slots = grid.resident * multiprocessors;
    const double rest = std::fmod(grid.items, slots);
    double clocks =
        kStartClocks + std::floor(grid.items / slots) * round(slots) + (rest > 0 ? round(rest) : 0);
    if (grid.parts > 1) {
        constexpr double kSecondLaunch = 8000;
        clocks += kSecondLaunch + (grid.parts + 1) * bytes[kD] / (bytesPerClock_ * multiprocessors);
    }
    return clocks / clocksPerSecond_;
}

std::uint32_t GpuModel::blocks(const Walk& walk, std::uint32_t resident) const {
    constexpr std::uint64_t kWaves = 8;
    const std::uint64_t wanted = kWaves * resident * gpu.multiprocessors;
    const std::uint64_t mostItems = (Divisor::kLimit - 1) / walk.stepsPerItem.value;
    return static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(wanted, divideUp(walk.items, mostItems), walk.items));
}

} // namespace h5prism::ops::contract
