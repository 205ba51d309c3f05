#pragma once

// pocketfft transforms several lines at once, one in each lane of a vector. Two files include this, one for
// single lines and one for vectors, and each gets a private copy of pocketfft for its own instruction set.

#include "engine/core/host_memory.hpp"
#include "engine/ops/fft/fft.hpp"

#include <hwy/base.h>

// These are pocketfft's own includes. They come first, so that they stay outside the namespace below and are
// compiled for every processor.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <limits>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_CACHE_SIZE 0

namespace h5prism::ops {

/// For lines that are short enough to take a vector of them at once. On x86 it needs AVX2 and FMA.
[[nodiscard]] std::unique_ptr<Fft> makeVectorFft(const Fft::Options& options);

} // namespace h5prism::ops

#ifdef H5PRISM_FFT_TARGET
HWY_PUSH_ATTRIBUTES(H5PRISM_FFT_TARGET)
#endif

namespace h5prism::ops {
namespace {

#include <pocketfft_hdronly.h>

/// `Lanes` is `Real` itself, or a vector of them.
template <class Real, class Lanes>
class FftInLanes final : public Fft {
public:
    explicit FftInLanes(const Options& options)
        : options_(options), plan_(options.length), work_(options.length * sizeof(Item)) {}

    void transform(const ConstTensor& input, const Tensor& output) override {
        const Extents lines(input.extents().begin(), input.extents().end() - 1);
        const std::int64_t parts = isComplex(input.dtype()) ? 2 : 1;
        const std::uint64_t given = std::min(input.extents().back(), options_.length);
        auto* const items = reinterpret_cast<Item*>(work_.data());
        Coordinates at(lines.size());
        for (std::uint64_t left = elementCount(lines); left != 0;) {
            const Real* from[kLanes];
            Real* to[kLanes];
            // Lanes that are left over repeat the last line.
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                from[lane] = static_cast<const Real*>(input.data) + offsetOf(at, input.strides()) * parts;
                to[lane] = static_cast<Real*>(output.data) + offsetOf(at, output.strides()) * 2;
                if (left != 0 && --left != 0) advance(at, lines);
            }
            const std::int64_t inStep = input.strides().back() * parts;
            for (std::uint64_t i = 0; i < given; ++i) {
                const std::int64_t offset = static_cast<std::int64_t>(i) * inStep;
                items[i].r = gather(from, offset, kEachLane);
                items[i].i = parts == 2 ? gather(from, offset + 1, kEachLane) : Lanes{};
            }
            for (std::uint64_t i = given; i < options_.length; ++i) items[i].r = items[i].i = Lanes{};
            plan_.exec(items, static_cast<Real>(options_.factor), !options_.isInverse);
            scatter(items, to, output.strides().back() * 2);
        }
    }

private:
    using Item = pocketfft::detail::cmplx<Lanes>;
    static constexpr std::size_t kLanes = sizeof(Item) / sizeof(Complex<Real>);
    static constexpr std::make_index_sequence<kLanes> kEachLane{};

    static std::int64_t offsetOf(const Coordinates& at, const Strides& strides) {
        std::int64_t offset = 0;
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            offset += static_cast<std::int64_t>(at[axis]) * strides[axis];
        return offset;
    }

    template <std::size_t... Lane>
    static Lanes gather(const Real* const* from, std::int64_t offset,
                        std::index_sequence<Lane...> /*lanes*/) {
        return Lanes{from[Lane][offset]...};
    }

    void scatter(const Item* items, Real* const* to, std::int64_t step) const {
        const auto length = static_cast<std::int64_t>(options_.length);
        const auto* parts = reinterpret_cast<const Real*>(items);
        for (std::int64_t i = 0; i < length; ++i, parts += 2 * kLanes) {
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                const Complex<Real> value{parts[lane], parts[kLanes + lane]};
                std::memcpy(to[lane] + i * step, &value, sizeof value);
            }
        }
    }

    Options options_;
    pocketfft::detail::pocketfft_c<Real> plan_;
    HostBytes work_;
};

} // namespace
} // namespace h5prism::ops

#ifdef H5PRISM_FFT_TARGET
HWY_POP_ATTRIBUTES
#endif
