#ifdef __x86_64__
#define H5PRISM_FFT_TARGET "avx2,fma"
#endif

#include "engine/ops/fft/lanes.hpp"

namespace h5prism::ops {
namespace {

constexpr int kVectorBytes = HWY_ARCH_X86_64 != 0 ? 32 : 16;

using Floats = float __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));

} // namespace

std::unique_ptr<Fft> makeVectorFft(const Fft::Options& options) {
    if (options.dtype == DType::Complex64) return std::make_unique<FftInLanes<float, Floats>>(options);
    return std::make_unique<FftInLanes<double, Doubles>>(options);
}

} // namespace h5prism::ops
