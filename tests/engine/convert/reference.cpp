#include "tests/engine/convert/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <random>

namespace h5prism {
void PrintTo(const LossReport& report, std::ostream* out) {
    *out << "changed " << report.changed << ", clamped " << report.clamped << " from " << report.firstClamped
         << ", flushed " << report.flushed << ", largest error " << report.largestError << " at "
         << report.worst;
}
} // namespace h5prism

namespace h5prism::test {
namespace {

using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

struct Format {
    int exponentBits;
    int fractionBits;
    bool hasInfinity = true;

    [[nodiscard]] int bias() const { return (1 << (exponentBits - 1)) - 1; }
    [[nodiscard]] std::uint64_t one() const { return 1ULL << fractionBits; }
    [[nodiscard]] std::uint64_t sign() const { return one() << exponentBits; }
    [[nodiscard]] std::uint64_t firstSpecial() const { return hasInfinity ? sign() - one() : sign() - 1; }
};

std::optional<Format> formatOf(DType dtype) {
    switch (dtype) {
    case DType::Float8E4M3: return Format{4, 3, false};
    case DType::Float8E5M2: return Format{5, 2};
    case DType::Float16: return Format{5, 10};
    case DType::BFloat16: return Format{8, 7};
    case DType::Float32: return Format{8, 23};
    case DType::Float64: return Format{11, 52};
    default: return std::nullopt;
    }
}

Real decodeBits(DType dtype, std::uint64_t bits) {
    const auto format = formatOf(dtype);
    if (!format) {
        const int unused = 64 - 8 * static_cast<int>(byteSize(dtype));
        if (isUnsigned(dtype)) return bits;
        return static_cast<std::int64_t>(bits << unused) >> unused;
    }
    const std::uint64_t size = bits & (format->sign() - 1);
    if (size > format->firstSpecial() || (size == format->firstSpecial() && !format->hasInfinity)) return NAN;
    const auto exponent = static_cast<int>(size / format->one());
    const Real value = size == format->firstSpecial()
                           ? kInfinity
                           : std::ldexp(Real(size % format->one() + (exponent > 0 ? format->one() : 0)),
                                        std::max(exponent, 1) - format->bias() - format->fractionBits);
    return bits != size ? -value : value;
}

struct Encoded {
    std::uint64_t bits;
    bool clamped = false;
};

Encoded encodeInteger(DType dtype, Real value) {
    if (std::isnan(value)) return {0, true};
    const Real span = std::ldexp(1.0L, 8 * static_cast<int>(byteSize(dtype)));
    const Real lowest = isUnsigned(dtype) ? 0 : -span / 2;
    const Real kept = std::clamp(std::rint(value), lowest, lowest + span - 1);
    return {static_cast<std::uint64_t>(kept < 0 ? kept + span : kept), kept != std::rint(value)};
}

Encoded encode(DType dtype, Real value) {
    if (dtype == DType::Bit) return {value != 0 ? 1U : 0U};
    const auto format = formatOf(dtype);
    if (!format) return encodeInteger(dtype, value);
    if (std::isnan(value)) return {format->firstSpecial() | format->one() / 2};
    const std::uint64_t sign = std::signbit(value) ? format->sign() : 0;
    if (std::isinf(value) && format->hasInfinity) return {sign | format->firstSpecial()};
    if (value == 0) return {sign};
    const int exponent = std::clamp(std::ilogb(value), 1 - format->bias(), format->bias() + 2);
    const Real bits = std::rint(std::ldexp(std::fabs(value), format->fractionBits - exponent)) +
                      Real(exponent + format->bias() - 1) * format->one();
    if (bits >= format->firstSpecial()) return {sign | (format->firstSpecial() - 1), true};
    return {sign | static_cast<std::uint64_t>(bits)};
}

void append(Bytes& bytes, DType dtype, std::uint64_t bits) {
    for (std::size_t i = 0; i < byteSize(dtype); ++i)
        bytes.push_back(static_cast<std::uint8_t>(bits >> (8 * i)));
}

/// Powers of two, the last finite values and ties of every precision, at every exponent where some
/// type begins or ends.
std::vector<Real> edges() {
    std::vector<Real> values{0, kInfinity, NAN, 448, 464, 480, 0.1L, 1e6L};
    for (const int exponent :
         {-1074, -1023, -1022, -151, -150, -149, -135, -134, -133, -127, -126, -26, -25, -24, -17, -16,
          -15,   -14,   -11,   -10,  -9,   -7,   -6,   -2,   -1,   0,    1,    6,   7,   8,   14,  15,
          16,    23,    24,    30,   31,   32,   52,   53,   54,   62,   63,   64,  127, 128, 1023}) {
        const Real power = std::ldexp(1.0L, exponent);
        values.insert(values.end(), {power, power - 0.5L, power + 0.5L, power - 1.5L});
        for (const int fractionBits : {2, 3, 7, 10, 23, 52}) {
            const Real half = std::ldexp(power, -fractionBits - 1);
            values.insert(values.end(),
                          {power + half, power + 3 * half, 2 * power - half, 2 * power - 2 * half});
        }
    }
    return values;
}

} // namespace

long double decode(DType dtype, const std::uint8_t* element) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, byteSize(dtype));
    return decodeBits(dtype, bits);
}

Expected referenceConversion(const Bytes& source, DType from, DType to) {
    if (from == to) return {source};
    Expected expected;
    const DType fromPart = partType(from);
    const DType toPart = partType(to);
    for (std::size_t index = 0; index < source.size() / byteSize(from); ++index) {
        LossReport loss;
        for (std::size_t part = 0; part < (isComplex(to) ? 2 : 1); ++part) {
            const std::uint8_t* element = &source[index * byteSize(from)];
            const Real value =
                part == 0 || isComplex(from) ? decode(fromPart, element + part * byteSize(fromPart)) : 0;
            const Encoded encoded = encode(toPart, value);
            append(expected.values, toPart, encoded.bits);
            const Real result = decodeBits(toPart, encoded.bits);
            if (result == value || std::isnan(result)) continue;
            loss.changed = 1;
            loss.clamped |= encoded.clamped ? 1 : 0;
            loss.flushed |= result == 0 && !encoded.clamped ? 1 : 0;
            loss.largestError = std::max<double>(loss.largestError,
                                                 std::isnan(value) ? kInfinity : std::fabs(result - value));
            loss.worst = index;
            if (encoded.clamped) loss.firstClamped = index;
        }
        expected.report.merge(loss);
    }
    return expected;
}

Bytes tellingValues(DType dtype) {
    if (dtype == DType::Bit) return {0, 1, 1, 0, 1};
    Bytes bytes;
    if (byteSize(dtype) <= 2) {
        for (std::uint64_t bits = 0; bits < 1U << (8 * byteSize(dtype)); ++bits) append(bytes, dtype, bits);
        return bytes;
    }
    for (const Real edge : edges()) {
        for (const Real value : {edge, -edge}) {
            // The neighbours of a tie are what rounding twice gets wrong.
            for (const int step : {-1, 0, 1}) append(bytes, dtype, encode(dtype, value).bits + step);
        }
    }
    std::mt19937_64 random(1);
    for (int i = 0; i < 2001; ++i) append(bytes, dtype, random() >> (i % 2 == 0 ? 0 : random() % 64));
    return bytes;
}

} // namespace h5prism::test
