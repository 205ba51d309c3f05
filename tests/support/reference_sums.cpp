#include "tests/support/reference_sums.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace h5prism::test {
namespace {

using Real = long double; // Holds every 64-bit integer.

template <class T>
Real decodeSmallFloat(T value) {
    const int exponent = value.bits >> T::kFractionBits & ((1 << T::kExponentBits) - 1);
    const int fraction = value.bits & ((1 << T::kFractionBits) - 1);
    const Real sign = value.bits >> (T::kExponentBits + T::kFractionBits) != 0 ? -1 : 1;
    if (exponent == (1 << T::kExponentBits) - 1 && (T::kHasInfinity || fraction == 7))
        return fraction == 0 ? sign * INFINITY : NAN;
    return sign * std::ldexp(fraction + (exponent != 0 ? 1 << T::kFractionBits : 0),
                             std::max(exponent, 1) - T::kBias - T::kFractionBits);
}

std::array<Real, 2> partsAt(const ConstTensor& tensor, const Coordinates& at) {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis)
        offset += static_cast<std::int64_t>(at[axis]) * tensor.strides()[axis];
    const auto real = []<class T>(T value) -> Real {
        if constexpr (kIsSmallFloat<T>) return decodeSmallFloat(value);
        else return value;
    };
    return visitDType(tensor.dtype(), [&]<class T>(TypeTag<T>) -> std::array<Real, 2> {
        const auto* const values = static_cast<const T*>(tensor.data);
        if constexpr (std::is_same_v<T, Bit>)
            return {real(static_cast<const std::uint32_t*>(tensor.data)[offset / 32] >> offset % 32 & 1), 0};
        else if constexpr (kIsComplex<T>) return {real(values[offset].re), real(values[offset].im)};
        else return {real(values[offset]), 0};
    });
}

struct Expected {
    Int128 exact = 0;
    std::array<Real, 2> sum{};
    Real magnitudes = 0;
    Real count = 0;
    Real extreme = NAN;
    bool sawNan = false;
};

std::vector<Expected> expectations(const ConstTensor& input, const Axes& axes, std::uint64_t size,
                                   ReduceOp op, bool skipNan) {
    std::vector<Expected> all(size);
    std::vector<bool> reduced(input.descriptor.rank());
    for (const std::size_t axis : axes) reduced[axis] = true;
    const bool integers = isInteger(input.dtype());
    Coordinates at(reduced.size());
    for (std::uint64_t left = input.descriptor.size(); left > 0; --left, advance(at, input.extents())) {
        std::uint64_t index = 0;
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            index = reduced[axis] ? index : index * input.extents()[axis] + at[axis];
        Expected& expected = all[index];
        const auto [real, imaginary] = partsAt(input, at);
        if (skipNan && (std::isnan(real) || std::isnan(imaginary))) continue;
        expected.sawNan |= std::isnan(real);
        if (integers) expected.exact += static_cast<Int128>(real);
        expected.sum = {expected.sum[0] + real, expected.sum[1] + imaginary};
        expected.magnitudes += std::fmax(std::abs(real), std::abs(imaginary));
        if (expected.count++ == 0 ||
            (op == ReduceOp::Min ? real < expected.extreme : real > expected.extreme))
            expected.extreme = real;
    }
    return all;
}

} // namespace

std::vector<std::byte> randomElements(std::mt19937_64& random, DType dtype, std::uint64_t count,
                                      double nanShare) {
    std::vector<std::byte> bytes(count * byteSize(dtype));
    std::normal_distribution<double> normal;
    std::bernoulli_distribution isNan(nanShare);
    visitDType(partType(dtype), [&]<class T>(TypeTag<T>) {
        for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
            const std::uint64_t bits = random();
            std::memcpy(&bytes[at], &bits, std::min(sizeof(T), sizeof bits));
            if constexpr (std::is_floating_point_v<T> || kIsSmallFloat<T>) {
                const double wide =
                    isNan(random) ? NAN : std::ldexp(normal(random), static_cast<int>(bits % 12) - 6);
                T value;
                if constexpr (kIsSmallFloat<T>) value = T::nearest(wide);
                else value = static_cast<T>(wide);
                std::memcpy(&bytes[at], &value, sizeof value);
            }
        }
    });
    return bytes;
}

Extents randomExtents(std::mt19937_64& random, std::size_t rank, std::uint64_t elements) {
    Extents extents(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const auto fair =
            static_cast<std::uint64_t>(std::pow(elements, 1.0 / static_cast<double>(rank - axis)));
        const std::array<std::uint64_t, 4> choices{1 + random() % 4, fair / 2 + random() % (fair + 1), fair,
                                                   roundUp(fair, 16)};
        extents[axis] = std::max<std::uint64_t>(choices.at(random() % (fair < 8 ? 3 : 4)), 1);
        elements = std::max<std::uint64_t>(elements / extents[axis], 1);
    }
    std::ranges::shuffle(extents, random);
    return extents;
}

Axes randomAxes(std::mt19937_64& random, std::size_t rank) {
    Axes axes;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (random() % 2 == 0) axes.push_back(axis);
    }
    return axes;
}

Selection randomSelection(std::mt19937_64& random, const Extents& extents) {
    Selection selection = selectAll(extents);
    for (Range& range : selection) {
        const std::uint64_t extent = range.count;
        const std::uint64_t kind = random() % 8;
        if (kind < 3 || extent == 0) continue;
        const std::uint64_t low = random() % divideUp(extent, 3);
        const std::uint64_t step = kind < 5 ? 1 : 1 + random() % 4;
        range = {low, divideUp(extent - low - random() % divideUp(extent - low, 3), step),
                 static_cast<std::int64_t>(step)};
        if (kind == 6) range = {range.at(range.count - 1), range.count, -range.step};
        if (kind == 7) range = Range::index(random() % extent);
    }
    return selection;
}

testing::AssertionResult isReductionOf(const ConstTensor& result, const ConstTensor& input, const Axes& axes,
                                       ReduceOp op, bool skipNan) {
    Extents kept;
    for (std::size_t axis = 0; axis < input.descriptor.rank(); ++axis) {
        if (std::ranges::count(axes, axis) == 0) kept.push_back(input.extents()[axis]);
    }
    if (kept != result.extents())
        return testing::AssertionFailure() << "the shape is " << formatExtents(result.extents());

    Coordinates at(kept.size());
    for (const Expected& expected : expectations(input, axes, elementCount(kept), op, skipNan)) {
        const Real divisor = op == ReduceOp::Mean ? expected.count : 1;
        std::array<Real, 2> wanted{expected.sum[0] / divisor,
                                   isComplex(input.dtype()) ? expected.sum[1] / divisor : 0};
        Real tolerance = 1e-12L * expected.magnitudes / divisor;
        if (op == ReduceOp::Min || op == ReduceOp::Max) {
            wanted = {expected.sawNan ? NAN : expected.extreme, 0};
            tolerance = 0;
        } else if (op == ReduceOp::Sum && isInteger(input.dtype()) && !isComplex(input.dtype())) {
            wanted[0] = isInteger(result.dtype()) ? static_cast<Real>(expected.exact)
                                                  : static_cast<double>(expected.exact);
            tolerance = 0;
        }
        const std::array<Real, 2> got = partsAt(result, at);
        for (std::size_t part = 0; part < 2; ++part) {
            const bool agrees =
                std::isnan(wanted[part])
                    ? std::isnan(got[part])
                    : got[part] == wanted[part] || std::abs(got[part] - wanted[part]) <= tolerance;
            if (!agrees)
                return testing::AssertionFailure()
                       << "at " << formatCoordinates(at) << " is " << got[part] << ", not " << wanted[part];
        }
        advance(at, kept);
    }
    return testing::AssertionSuccess();
}

} // namespace h5prism::test
