#include "engine/datasets/convert/largest_magnitude.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace h5prism::datasets {
namespace {

/// The largest `size(number)`. Several running maxima let the loop become vectors.
template <class T, class Size>
auto largestOf(const T* numbers, std::uint64_t count, const Size& size) {
    constexpr std::size_t kLanes = 64 / sizeof(T);
    std::array<decltype(size(T{})), kLanes> largest{};
    std::uint64_t at = 0;
    for (; at + kLanes <= count; at += kLanes) {
#pragma GCC unroll 64
        for (std::size_t lane = 0; lane < kLanes; ++lane) {
            const auto own = size(numbers[at + lane]);
            largest[lane] = own > largest[lane] ? own : largest[lane];
        }
    }
    for (; at < count; ++at) largest[0] = std::max(largest[0], size(numbers[at]));
    return std::ranges::max(largest);
}

template <class T>
double largestReal(const T* numbers, std::uint64_t count) {
    if constexpr (kIsSmallFloat<T>) {
        // Without its sign, a float's bits are in the order of its size.
        using Bits = decltype(T::bits);
        return T{largestOf(&numbers->bits, count,
                           [](Bits bits) {
                               const auto size = static_cast<Bits>(bits & ~T::kSignBit);
                               return size < T::kNonFiniteBits ? size : Bits{};
                           })}
            .toFloat();
    } else if constexpr (std::is_floating_point_v<T>) {
        return largestOf(numbers, count, [](T number) {
            const T size = std::abs(number);
            return size < std::numeric_limits<T>::infinity() ? size : T{};
        });
    } else {
        using Unsigned = std::make_unsigned_t<T>;
        return static_cast<double>(largestOf(numbers, count, [](T number) {
            const auto bits = static_cast<Unsigned>(number);
            return number > 0 ? bits : static_cast<Unsigned>(0 - bits);
        }));
    }
}

} // namespace

double largestMagnitude(const ConstTensor& values) {
    const std::uint64_t count = values.descriptor.size() * (isComplex(values.dtype()) ? 2 : 1);
    return visitDType(partType(values.dtype()), [&]<class T>(TypeTag<T>) -> double {
        if constexpr (kIsComplex<T> || std::is_same_v<T, Bit>) return 1;
        else return largestReal(static_cast<const T*>(values.data), count);
    });
}

} // namespace h5prism::datasets
