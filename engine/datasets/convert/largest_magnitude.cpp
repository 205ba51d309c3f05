#include "engine/datasets/convert/largest_magnitude.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace h5prism::datasets {
namespace {

/// The largest `size(number)`, which is an integer, so that the compiler may turn the loop into vectors.
template <class T, class Size>
auto largestOf(const T* numbers, std::uint64_t count, const Size& size) {
    decltype(size(T{})) largest{};
    for (std::uint64_t at = 0; at < count; ++at) largest = std::max(largest, size(numbers[at]));
    return largest;
}

/// The compiler would not reorder a maximum of floats, so the vectors are spelled out.
template <class T>
T largestFloat(const T* numbers, std::uint64_t count) {
    using Vector [[gnu::vector_size(16)]] = T;
    constexpr std::size_t kLanes = sizeof(Vector) / sizeof(T);
    const auto raise = []<class V>(V& largest, V number) {
        const V size = number > -number ? number : -number;
        const V finite = size < std::numeric_limits<T>::infinity() ? size : V{};
        largest = largest > finite ? largest : finite;
    };
    Vector even{};
    Vector odd{};
    std::uint64_t at = 0;
    for (Vector next{}; at + 2 * kLanes <= count; at += 2 * kLanes) {
        std::memcpy(&next, numbers + at, sizeof next);
        raise(even, next);
        std::memcpy(&next, numbers + at + kLanes, sizeof next);
        raise(odd, next);
    }
    T largest = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) largest = std::max({largest, even[lane], odd[lane]});
    for (; at < count; ++at) raise(largest, numbers[at]);
    return largest;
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
        return largestFloat(numbers, count);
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
