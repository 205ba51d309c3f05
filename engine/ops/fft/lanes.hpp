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
                if (left != 0) --left;
                if (left != 0) advance(at, lines);
            }
            const std::int64_t inStep = input.strides().back() * parts;
            const std::uint64_t turned = parts == 2 && inStep == 2 ? gatherSquares(from, given) : 0;
            for (std::uint64_t i = turned; i < given; ++i) {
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

    /// Swaps the blocks of `Side` numbers that lie off the diagonal, and then the smaller ones within each.
    template <std::size_t Side, std::size_t... Lane>
    static HWY_INLINE void transpose(Lanes* square, std::index_sequence<Lane...> lanes) {
        if constexpr (Side != 0) {
#pragma GCC unroll 8
            for (std::size_t row = 0; row < kLanes; ++row) {
                if ((row & Side) != 0) continue;
                const Lanes a = square[row];
                const Lanes b = square[row + Side];
                square[row] =
                    __builtin_shufflevector(a, b, ((Lane & Side) != 0 ? kLanes + Lane - Side : Lane)...);
                square[row + Side] =
                    __builtin_shufflevector(a, b, ((Lane & Side) != 0 ? kLanes + Lane : Lane + Side)...);
            }
            transpose<Side / 2>(square, lanes);
        }
    }

    // Where the lines have no gaps, a vector from each of them makes a square, whose transpose is some items.
    // These two return how many items they have moved so.

    std::uint64_t gatherSquares(const Real* const* from, std::uint64_t length) const {
        auto* const parts = reinterpret_cast<Lanes*>(work_.data());
        std::uint64_t at = 0;
        for (; at + kLanes <= 2 * length; at += kLanes) {
            Lanes square[kLanes];
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < kLanes; ++lane)
                std::memcpy(&square[lane], from[lane] + at, sizeof(Lanes));
            transpose<kLanes / 2>(square, kEachLane);
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < kLanes; ++lane) parts[at + lane] = square[lane];
        }
        return at / 2;
    }

    std::uint64_t scatterSquares(Real* const* to) const {
        const auto* const parts = reinterpret_cast<const Lanes*>(work_.data());
        std::uint64_t at = 0;
        for (const std::uint64_t end = 2 * options_.length; at + kLanes <= end; at += kLanes) {
            Lanes square[kLanes];
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < kLanes; ++lane) square[lane] = parts[at + lane];
            transpose<kLanes / 2>(square, kEachLane);
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < kLanes; ++lane)
                std::memcpy(to[lane] + at, &square[lane], sizeof(Lanes));
        }
        return at / 2;
    }

    void scatter(const Item* items, Real* const* to, std::int64_t step) const {
        const auto length = static_cast<std::int64_t>(options_.length);
        const auto turned = static_cast<std::int64_t>(step == 2 ? scatterSquares(to) : 0);
        const auto* parts = reinterpret_cast<const Real*>(items + turned);
        for (std::int64_t i = turned; i < length; ++i, parts += 2 * kLanes) {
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
