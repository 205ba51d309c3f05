#include "engine/ops/fft/fft.hpp"

#include "engine/ops/fft/lanes.hpp"

#include <hwy/targets.h>

namespace h5prism::ops {
namespace {

/// A vector of longer lines leaves the core's cache. Only the length decides, so that a line has the same
/// bits whichever others are read with it.
constexpr std::uint64_t kLongestInVectors = 1U << 15;

} // namespace

std::unique_ptr<Fft> Fft::make(const Options& options) {
    const bool hasVectors = HWY_ARCH_X86 == 0 || (hwy::SupportedTargets() & HWY_AVX2) != 0;
    if (hasVectors && options.length <= kLongestInVectors) return makeVectorFft(options);
    if (options.dtype == DType::Complex64) return std::make_unique<FftInLanes<float, float>>(options);
    return std::make_unique<FftInLanes<double, double>>(options);
}

std::uint64_t Fft::bytesFor(const Options& options) {
    constexpr std::uint64_t kVectorBytes = 64;
    // A length with a large prime factor is transformed by way of one that is over twice as long.
    std::uint64_t rest = options.length;
    for (std::uint64_t factor = 2; factor < 100; ++factor) {
        while (rest > 1 && rest % factor == 0) rest /= factor;
    }
    const std::uint64_t copies = rest > 1 ? 10 : 3;
    return checkedProduct(options.length,
                          copies *
                              (options.length <= kLongestInVectors ? kVectorBytes : byteSize(options.dtype)));
}

} // namespace h5prism::ops
