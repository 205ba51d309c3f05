#include "engine/datasets/convert/wide_numbers.hpp"

#include "engine/hdf5/values/stored_number.hpp"
#include "engine/ops/convert/convert.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace h5prism::datasets {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A number as the sum of two. `high` has its first 64 bits, and is odd if there are more.
struct Exact {
    long double high = 0;
    long double low = 0;
};

/// A rounded value, and whether it had to be clamped.
struct Rounded {
    long double value = 0;
    bool clamped = false;
};

Exact exactAt(const TypeNode& type, const std::byte* value) {
    const hdf5::BinaryFloat number = hdf5::exactAt(type, value);
    Exact exact{hdf5::realAt(type, value)};
    const int dropped = std::bit_width(static_cast<std::uint64_t>(number.significand >> 64));
    if (number.kind != hdf5::BinaryFloat::Finite || dropped == 0) return exact;
    const hdf5::UInt128 unit = hdf5::UInt128{1} << dropped;
    auto rest = static_cast<Int128>(number.significand & (unit - 1));
    if (rest != 0 && (number.significand & unit) == 0) rest -= static_cast<Int128>(unit);
    exact.low = std::ldexp(static_cast<long double>(number.negative ? -rest : rest), number.exponent);
    return exact;
}

/// The real and the imaginary part of an element, or the part that is asked for and zero.
std::array<Exact, 2> partsAt(const TypeNode& type, const std::byte* value, std::optional<ComplexPart> part) {
    const auto members = complexParts(type);
    const Exact real =
        members ? exactAt(*members->first, value + members->first->offset) : exactAt(type, value);
    const Exact imaginary = members ? exactAt(*members->second, value + members->second->offset) : Exact{};
    if (!part) return {real, imaginary};
    if (part == ComplexPart::Real) return {real};
    if (part == ComplexPart::Imag) return {imaginary};
    if (part == ComplexPart::Phase) return {Exact{std::atan2(imaginary.high, real.high)}};
    if (members) return {Exact{std::hypot(real.high, imaginary.high)}};
    return {std::signbit(real.high) ? Exact{-real.high, -real.low} : real};
}

template <class Integer>
Rounded roundToInteger(Exact number) {
    if (std::isnan(number.high)) return {0, true};
    long double whole = std::nearbyint(number.high);
    const long double beyond = number.high - whole + number.low;
    if (std::abs(beyond) > 0.5L || (std::abs(beyond) == 0.5L && std::fmod(whole, 2) != 0))
        whole += std::copysign(1.0L, beyond);
    const auto inRange = std::clamp<long double>(whole, std::numeric_limits<Integer>::min(),
                                                 std::numeric_limits<Integer>::max());
    return {inRange, inRange != whole};
}

/// Odd if it is not exact, so that rounding it to a narrower float gives what rounding the number would.
double roundToOdd(long double number) {
    if (!std::isfinite(number)) return static_cast<double>(number);
    const auto nearest = static_cast<double>(std::clamp<long double>(number, -kLargest, kLargest));
    if (nearest == number || (std::bit_cast<std::uint64_t>(nearest) & 1) != 0) return nearest;
    return std::nextafter(nearest, number > nearest ? kInfinity : -kInfinity);
}

template <class T>
Rounded roundTo(Exact number, std::byte* to) {
    Rounded rounded;
    T stored{};
    if constexpr (std::is_same_v<T, Bit>) {
        rounded.value = number.high != 0 ? 1 : 0;
        *to = static_cast<std::byte>(rounded.value != 0);
        return rounded;
    } else if constexpr (std::is_integral_v<T>) {
        rounded = roundToInteger<T>(number);
        stored = static_cast<T>(rounded.value);
    } else if constexpr (std::is_floating_point_v<T>) {
        stored = std::isnan(number.high) ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(number.high);
        rounded.clamped = std::isinf(stored) && std::isfinite(number.high);
        if (rounded.clamped) stored = std::copysign(std::numeric_limits<T>::max(), stored);
        rounded.value = stored;
    } else if constexpr (kIsSmallFloat<T>) {
        const double odd = roundToOdd(number.high);
        stored = T::nearest(odd);
        if (!std::isfinite(stored.toFloat())) {
            rounded.clamped = ops::convertAndReport({TensorDescriptor::rowMajor(kDTypeOf<T>, {}), &stored},
                                                    {TensorDescriptor::rowMajor(DType::Float64, {}), &odd})
                                  .clamped != 0;
        }
        rounded.value = stored.toFloat();
    }
    std::memcpy(to, &stored, sizeof stored);
    return rounded;
}

/// Not zero if anything changed, however little.
double errorOf(Exact number, long double rounded) {
    if (std::isnan(number.high)) return std::isnan(rounded) ? 0 : kInfinity;
    if (number.high == rounded && number.low == 0) return 0;
    return std::max(static_cast<double>(std::abs(number.high - rounded + number.low)),
                    std::numeric_limits<double>::denorm_min());
}

} // namespace

LossReport convertWide(const hdf5::Values& values, const std::uint8_t* skipped, DType target,
                       std::optional<ComplexPart> part, const Tensor& results) {
    const DType partTarget = partType(target);
    const auto round = visitDType(partTarget, []<class T>(TypeTag<T>) { return &roundTo<T>; });
    const std::size_t partBytes = byteSize(partTarget);
    auto* to = static_cast<std::byte*>(results.data);
    LossReport total;
    for (std::uint64_t index = 0, count = values.size(); index < count; ++index) {
        const bool isSkipped = skipped != nullptr && skipped[index] != 0;
        const auto parts = isSkipped ? std::array<Exact, 2>{} : partsAt(*values.type, values.at(index), part);
        LossReport loss;
        for (const Exact& number : std::span(parts).first(isComplex(target) ? 2 : 1)) {
            const Rounded rounded = round(number, std::exchange(to, to + partBytes));
            loss.largestError = std::max(loss.largestError, errorOf(number, rounded.value));
            if (rounded.clamped) loss.clamped = 1;
            else if (rounded.value == 0 && number.high != 0) loss.flushed = 1;
        }
        if (loss.largestError == 0) continue;
        loss.changed = 1;
        loss.worst = index;
        if (loss.clamped != 0) loss.firstClamped = index;
        total.merge(loss);
    }
    return total;
}

} // namespace h5prism::datasets
