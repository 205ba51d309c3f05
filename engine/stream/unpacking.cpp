#include "engine/stream/unpacking.hpp"

#include "engine/core/records/picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace h5prism::stream {
namespace {

DType floatFor(DType dtype) { return fitsFloat32(dtype) ? DType::Float32 : DType::Float64; }

template <class T>
using Wider = std::conditional_t<sizeof(T) == 1, std::int16_t,
                                 std::conditional_t<sizeof(T) == 2, std::int32_t, std::int64_t>>;

std::uint64_t bitsOf(Int128 integer, DType dtype) {
    return static_cast<std::uint64_t>(integer & ((Int128{1} << 8 * byteSize(dtype)) - 1));
}

template <class T, class Float>
void scale(const decode::Conversion& conversion, const T* stored, std::size_t count, const double* factors,
           Float* scaled) {
    const auto shift = static_cast<Float>(conversion.shift);
    const auto times = static_cast<Float>(conversion.scale);
    const auto plus = static_cast<Float>(conversion.offset);
    if (factors == nullptr) {
        for (std::size_t i = 0; i < count; ++i)
            scaled[i] = decode::scaledNumber(stored[i], shift, times, plus);
    } else {
        for (std::size_t i = 0; i < count; ++i)
            scaled[i] = decode::scaledNumber(stored[i], shift, times * static_cast<Float>(factors[i]), plus);
    }
}

void convertRun(const decode::Conversion& conversion, const void* stored, std::size_t count,
                const double* factors, DType to, void* converted) {
    visitDType(conversion.stored, [&]<class T>(TypeTag<T>) {
        if constexpr (std::is_arithmetic_v<T> || kIsSmallFloat<T>) {
            const auto* const values = static_cast<const T*>(stored);
            if (to == DType::Float32)
                scale(conversion, values, count, factors, static_cast<float*>(converted));
            else if (to == DType::Float64)
                scale(conversion, values, count, factors, static_cast<double*>(converted));
            else if constexpr (std::is_integral_v<T>)
                std::copy_n(values, count, static_cast<Wider<T>*>(converted));
        }
    });
}

} // namespace

Unpacking::Unpacking(DType stored, const hdf5::Packing& packing, ValueForm form, const MissingMark& mark)
    : packing_(packing),
      mark_(mark),
      form_(form),
      stored_(hdf5::withDeclaredSign(stored, packing_)),
      scaled_(!packing_.scales()       ? stored_
              : packing_.allowsFloat32 ? floatFor(stored_)
                                       : DType::Float64),
      value_(form.part ? DType::Float64 : scaled_),
      unpacked_(value_),
      takesPart_(form.part && (isComplex(stored_) || form.part == ComplexPart::Abs)) {
    if (!marksMissing()) return;
    missing_ = MissingValues(stored_, packing_, mark_);
    if (!isInteger(value_) || form.missing == MissingAs::Nan) unpacked_ = floatFor(value_);
    if (form.isNeutral() && form.missing != MissingAs::SkippedNan) chooseNeutral();
    else chooseMark();
}

void Unpacking::chooseMark() {
    if (!isInteger(unpacked_)) {
        missingBits_ = unpacked_ == DType::Float32 ? kMissingFloatBits : kMissingDoubleBits;
        return;
    }
    const auto [smallest, largest] = hdf5::integerRange(stored_);
    Int128 mark = 0;
    if (mark_) {
        mark = *mark_;
    } else if (!packing_.missing.empty()) {
        mark = static_cast<Int128>(packing_.missing.front());
    } else if (packing_.excludes(static_cast<long double>(smallest))) {
        mark = smallest;
    } else if (packing_.excludes(static_cast<long double>(largest))) {
        mark = largest;
    } else if (isWideInteger(stored_)) {
        mark = kMissingWideInteger; // A mask leaves every value in use, and there is no wider type.
    } else {
        unpacked_ = visitDType(stored_, []<class T>(TypeTag<T>) { return kDTypeOf<Wider<T>>; });
        mark = hdf5::integerRange(unpacked_).first;
    }
    missingBits_ = bitsOf(mark, unpacked_);
}

void Unpacking::chooseNeutral() {
    if (form_.missing == MissingAs::Zero) return;
    const bool isLowest = form_.missing == MissingAs::Lowest;
    const float infinity = (isLowest ? -1.0F : 1.0F) * std::numeric_limits<float>::infinity();
    if (unpacked_ == DType::Float32) missingBits_ = std::bit_cast<std::uint32_t>(infinity);
    else if (unpacked_ == DType::Float64) missingBits_ = std::bit_cast<std::uint64_t>(double{infinity});
    else
        missingBits_ = bitsOf(
            isLowest ? hdf5::integerRange(unpacked_).first : hdf5::integerRange(unpacked_).second, unpacked_);
}

std::string Unpacking::key() const {
    std::string key = fmt::format("{} {}", dtypeName(stored_), dtypeName(unpacked_));
    if (takesPart_) key += complexPartName(*form_.part);
    if (packing_.scales()) {
        key += fmt::format(" {} {} {} {} {}", dtypeName(scaled_), packing_.shift.value_or(0),
                           packing_.scale.value_or(1), packing_.offset.value_or(0),
                           fmt::join(packing_.channelScales, ","));
    }
    if (marksMissing()) {
        constexpr long double kNone = std::numeric_limits<long double>::infinity();
        key += fmt::format(" {} {} {} {} {} {}", fmt::join(packing_.missing, ","),
                           packing_.lowest.value_or(-kNone), packing_.highest.value_or(kNone),
                           packing_.nanIsMissing, form_.isNeutral(), missingBits_);
    }
    return key;
}

decode::Conversion Unpacking::conversion() const {
    decode::Conversion conversion{stored_,   scaled_, unpacked_, packing_.scales(), form_.part.has_value(),
                                  takesPart_};
    conversion.shift = packing_.shift.value_or(conversion.shift);
    conversion.scale = packing_.scale.value_or(conversion.scale);
    conversion.offset = packing_.offset.value_or(conversion.offset);
    return conversion;
}

void Unpacking::convert(const std::byte* stored, std::size_t count, const double* factors,
                        std::byte* unpacked) const {
    if (!form_.part) return convertRun(conversion(), stored, count, factors, unpacked_, unpacked);
    std::array<double, kRunLength> scaled;
    if (packing_.scales()) convertRun(conversion(), stored, count, factors, scaled_, scaled.data());
    widen(scaled_, packing_.scales() ? static_cast<const void*>(scaled.data()) : stored, *form_.part,
          {reinterpret_cast<double*>(unpacked), count});
}

} // namespace h5prism::stream
