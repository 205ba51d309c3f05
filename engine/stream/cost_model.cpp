#include "engine/stream/cost_model.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

using Kind = decode::Filter::Kind;

// For one core, measured on a Xeon with the file in the page cache. The rates are in bytes a second.
constexpr double kCoreReads = 6e9;
constexpr double kCoreDecodesSlowly = 0.42e9;
constexpr double kCoreDecodesQuickly = 2.5e9;
constexpr double kCoreUnpacks = 6e9;
constexpr double kCorePasses = 6e9;
/// Decoded values that go to a GPU leave the cache for a pinned buffer, which costs more than a pass over
/// them.
constexpr double kCoreStages = 2.5e9;
/// The operands of a matrix product pass through buffers that are larger than the caches.
constexpr double kCoreBuffersOperands = 2.5e9;
constexpr double kCoreSecondsToDescribeValue = 2.5e-9;
constexpr double kCoreSecondsToCompareValue = 0.6e-9;
constexpr double kCoreSecondsToDecodeChunk = 5e-6;
constexpr double kCoreSecondsToSendChunk = 1.5e-6;
constexpr double kCoreFloat32Flops = 50e9;

constexpr double kGpuJobSeconds = 0.5e-3;
constexpr double kGpuUploadSeconds = 1e-3;
constexpr double kGpuSecondsPerChunk = 0.2e-6;
/// The share of its peak rates that a GPU reaches, for memory and for arithmetic.
constexpr double kGpuEfficiency = 0.6;
/// A sum converts each float to float64 and adds it to up to three results, at two of the peak's flops each.
constexpr double kFloat64FlopsToSum = 8;
constexpr double kFloat64FlopsToMeasure = 16;
constexpr double kFloat32FlopsToMeasure = 600;

/// Decoded bytes a second on an H100: for the whole GPU, and for one stream that a thread block or warp
/// decodes.
struct CodecRates {
    double whole;
    double serial;
};

CodecRates ratesOf(Kind codec) {
    if (codec == Kind::Deflate) return {100e9, 240e6};
    if (codec == Kind::BitshuffleLz4) return {380e9, 100e6};
    return {120e9, 60e6};
}

/// The runtime does not tell the speed of the bus, so this goes by what each generation of GPUs has.
double busBytesPerSecond(const DeviceProperties& gpu) {
    return gpu.capabilityMajor >= 9 ? 48e9 : gpu.capabilityMajor == 8 ? 24e9 : 12e9;
}

double seconds(std::uint64_t bytes, double perSecond) { return static_cast<double>(bytes) / perSecond; }

double chunksOf(const ReadLoad& load) {
    return load.chunkBytes != 0
               ? static_cast<double>(load.decodedBytes) / static_cast<double>(load.chunkBytes)
               : 0;
}

/// A chunk is decoded by one core, so a few of them leave the others idle.
double secondsToReadOnCpu(const ReadLoad& load, unsigned cores) {
    double total =
        seconds(load.storedBytes, kCoreReads) + (load.isUnpacked ? seconds(load.bytes, kCoreUnpacks) : 0);
    if (load.chunkBytes == 0) return total / cores;
    total += chunksOf(load) * kCoreSecondsToDecodeChunk;
    total += seconds(load.decodedBytes, load.hasSlowCodec ? kCoreDecodesSlowly : kCoreDecodesQuickly);
    return total / std::clamp<double>(chunksOf(load), 1, cores);
}

double secondsToSendValues(const ReadLoad& load, unsigned cores, const DeviceProperties& gpu) {
    const double staging = load.chunkBytes != 0 ? seconds(load.bytes, kCoreStages * cores) : 0;
    return std::max(secondsToReadOnCpu(load, cores) + staging, seconds(load.bytes, busBytesPerSecond(gpu)));
}

/// A product with a vector has few operations for each byte, and its operands need no large buffers.
double secondsToBufferOperands(std::span<const ReadLoad> inputs, double contractionFlops, unsigned cores) {
    double bytes = 0;
    for (const ReadLoad& load : inputs) bytes += load.isOperand ? 0 : static_cast<double>(load.bytes);
    return contractionFlops > 2 * bytes ? bytes / (kCoreBuffersOperands * cores) : 0;
}

/// Reading, copying and decoding overlap, but the last chunk is decoded only after it has arrived.
double secondsToDecodeOnGpu(const InputOnGpu& input, unsigned cores, const DeviceProperties& gpu) {
    const ReadLoad& load = input.load;
    const std::uint64_t sent = load.storedBytes - std::min(load.storedBytes, input.keptBytes);
    const double sending = seconds(sent, std::min(kCoreReads * cores, busBytesPerSecond(gpu))) +
                           chunksOf(load) * kCoreSecondsToSendChunk / cores;
    // Unshuffling, placing and unpacking each read and write all of it.
    double decoding = seconds(2 * load.decodedBytes + (load.isUnpacked ? 2 : 1) * load.bytes,
                              kGpuEfficiency * gpu.bytesPerSecond);
    decoding += chunksOf(load) * kGpuSecondsPerChunk;
    double last = 0;
    if (const decode::Filter* const codec = load.gpuCodec()) {
        const CodecRates rates = ratesOf(codec->kind);
        decoding += seconds(load.decodedBytes, rates.whole * gpu.float32Flops / bestLikelyGpu().float32Flops);
        last = seconds(load.serialBytes(), rates.serial);
    }
    // Further tiles mean that memory is short, so each of them decodes in a few rounds.
    constexpr double kRoundsPerTile = 4;
    return std::max(sending + last, decoding) + static_cast<double>(input.tiles - 1) * kRoundsPerTile * last;
}

} // namespace

DeviceProperties bestLikelyGpu() {
    return {.capabilityMajor = 9,
            .bytesPerSecond = 3.35e12,
            .float32Flops = 67e12,
            .float64Flops = 33e12,
            .float64MatrixFlops = 67e12};
}

double secondsOnCpu(std::span<const ReadLoad> inputs, const Arithmetic& arithmetic, unsigned cores) {
    double total = arithmetic.flops / (kCoreFloat32Flops * cores) * (arithmetic.needsFloat64 ? 2 : 1);
    total += secondsToBufferOperands(inputs, arithmetic.contractionFlops, cores);
    const bool hasOneInput = std::ranges::count(inputs, false, &ReadLoad::isOperand) == 1;
    for (const ReadLoad& load : inputs) {
        total += secondsToReadOnCpu(load, cores);
        if (load.isOperand) continue;
        total += seconds(load.bytes, kCorePasses * cores);
        if (arithmetic.measures)
            total += static_cast<double>(load.values) *
                     (hasOneInput ? kCoreSecondsToDescribeValue : kCoreSecondsToCompareValue) / cores;
    }
    return total;
}

double secondsOnGpu(std::span<const InputOnGpu> inputs, const Arithmetic& arithmetic, unsigned cores,
                    const DeviceProperties& gpu) {
    const double flops = arithmetic.needsFloat64 ? gpu.float64MatrixFlops : gpu.float32Flops;
    double total = kGpuJobSeconds + arithmetic.flops / (kGpuEfficiency * flops);
    for (const InputOnGpu& input : inputs) {
        const ReadLoad& load = input.load;
        const double secondsPerValue = arithmetic.measures
                                           ? std::max(kFloat32FlopsToMeasure / gpu.float32Flops,
                                                      kFloat64FlopsToMeasure / gpu.float64Flops)
                                           : (load.isFloat ? kFloat64FlopsToSum / gpu.float64Flops : 0);
        total += std::max(seconds(load.bytes, kGpuEfficiency * gpu.bytesPerSecond),
                          load.isOperand ? 0 : static_cast<double>(load.values) * secondsPerValue);
        if (input.isResident) continue;
        total += static_cast<double>(input.tiles) * kGpuUploadSeconds;
        total += gpuDecodesSooner(input, cores, gpu) ? secondsToDecodeOnGpu(input, cores, gpu)
                                                     : secondsToSendValues(load, cores, gpu);
    }
    return total;
}

bool gpuDecodesSooner(const InputOnGpu& input, unsigned cores, const DeviceProperties& gpu) {
    return input.load.gpuFilters &&
           secondsToDecodeOnGpu(input, cores, gpu) < secondsToSendValues(input.load, cores, gpu);
}

} // namespace h5prism::stream
