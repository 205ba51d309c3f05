// The loops are plain C++, which Highway compiles once for each instruction set.

#include "engine/stream/missing_values.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/stream/missing_values.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::stream::HWY_NAMESPACE {

template <class Bits>
void flagRangeOf(const Bits* HWY_RESTRICT values, std::size_t count, bool isFloat, decode::KeyRange range,
                 std::uint8_t* HWY_RESTRICT flags) {
    using Signed = std::make_signed_t<Bits>;
    const Bits magnitude = isFloat ? std::numeric_limits<Signed>::max() : 0;
    const auto first = static_cast<Bits>(range.first);
    const auto span = static_cast<Bits>(range.span);
    for (std::size_t i = 0; i < count; ++i)
        flags[i] |= decode::isWithin(decode::keyOf(values[i], magnitude), first, span) ? 1 : 0;
}

void flagRange(const void* values, std::size_t valueBytes, std::size_t count, bool isFloat,
               decode::KeyRange range, std::uint8_t* flags) {
    switch (valueBytes) {
    case 1: return flagRangeOf(static_cast<const std::uint8_t*>(values), count, isFloat, range, flags);
    case 2: return flagRangeOf(static_cast<const std::uint16_t*>(values), count, isFloat, range, flags);
    case 4: return flagRangeOf(static_cast<const std::uint32_t*>(values), count, isFloat, range, flags);
    default: return flagRangeOf(static_cast<const std::uint64_t*>(values), count, isFloat, range, flags);
    }
}

bool anyUnmasked(const std::uint8_t* flags, const std::uint8_t* mask, std::size_t count) {
    std::uint8_t any = 0;
    if (mask == nullptr) {
        for (std::size_t i = 0; i < count; ++i) any |= flags[i];
    } else {
        for (std::size_t i = 0; i < count; ++i) any |= flags[i] ^ mask[i];
    }
    return any != 0;
}

template <class Bits>
void replaceOf(Bits* HWY_RESTRICT values, std::size_t count, const std::uint8_t* HWY_RESTRICT flags,
               std::uint64_t bits) {
    for (std::size_t i = 0; i < count; ++i) {
        const auto kept = static_cast<Bits>(static_cast<Bits>(flags[i]) - 1);
        values[i] = (values[i] & kept) | (static_cast<Bits>(bits) & ~kept);
    }
}

void replace(void* values, std::size_t valueBytes, std::size_t count, const std::uint8_t* flags,
             std::uint64_t bits) {
    switch (valueBytes) {
    case 1: return replaceOf(static_cast<std::uint8_t*>(values), count, flags, bits);
    case 2: return replaceOf(static_cast<std::uint16_t*>(values), count, flags, bits);
    case 4: return replaceOf(static_cast<std::uint32_t*>(values), count, flags, bits);
    default: return replaceOf(static_cast<std::uint64_t*>(values), count, flags, bits);
    }
}

} // namespace h5prism::stream::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::stream {
namespace {

HWY_EXPORT(flagRange);
HWY_EXPORT(anyUnmasked);
HWY_EXPORT(replace);

struct Keys {
    Int128 first;
    Int128 last;
};

/// The keys of a value of this type: two for the zero of a float, else one.
Keys keysOf(DType dtype, long double value) {
    if (isInteger(dtype)) return {static_cast<Int128>(value), static_cast<Int128>(value)};
    if (value == 0) return {-1, 0};
    const auto size = static_cast<double>(std::abs(value));
    const Int128 magnitude = visitDType(dtype, [size]<class T>(TypeTag<T>) -> std::uint64_t {
        if constexpr (kIsSmallFloat<T>) return T::nearest(size).bits;
        else if constexpr (std::is_same_v<T, float>)
            return std::bit_cast<std::uint32_t>(static_cast<float>(size));
        else return std::bit_cast<std::uint64_t>(size);
    });
    const Int128 key = value < 0 ? -1 - magnitude : magnitude;
    return {key, key};
}

/// The keys of all values but NaN.
Keys keysOfNumbers(DType dtype) {
    if (isInteger(dtype)) return {hdf5::integerRange(dtype).first, hdf5::integerRange(dtype).second};
    const long double largest =
        dtype == DType::Float8E4M3 ? 448 : std::numeric_limits<long double>::infinity();
    return {keysOf(dtype, -largest).first, keysOf(dtype, largest).last};
}

} // namespace

MissingValues::MissingValues(DType stored, const hdf5::Packing& packing, const MissingMark& mark)
    : valueBytes_(byteSize(stored)), isFloat_(!isInteger(stored)) {
    const Int128 keyCount = Int128{1} << 8 * valueBytes_;
    const Keys numbers = keysOfNumbers(stored);
    std::vector<Keys> all;
    all.reserve(packing.missing.size());
    for (const long double value : packing.missing) all.push_back(keysOf(stored, value));
    if (packing.lowest) all.push_back({numbers.first, keysOf(stored, *packing.lowest).first - 1});
    if (packing.highest) all.push_back({keysOf(stored, *packing.highest).last + 1, numbers.last});
    if (packing.nanIsMissing && isFloat_) all.push_back({numbers.last + 1, numbers.first + keyCount - 1});
    std::erase_if(all, [](const Keys& keys) { return keys.first > keys.last; });
    std::ranges::sort(all, {}, &Keys::first);

    // Each range costs a loop, so those that touch are joined, across the wrap too.
    std::vector<Keys> joined;
    for (const Keys& keys : all) {
        if (joined.empty() || keys.first > joined.back().last + 1) joined.push_back(keys);
        else joined.back().last = std::max(joined.back().last, keys.last);
    }
    if (joined.size() > 1 && joined.back().last + 1 == joined.front().first + keyCount) {
        joined.back().last = joined.front().last + keyCount;
        joined.erase(joined.begin());
    }
    for (const auto& [first, last] : joined)
        ranges_.push_back({static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last - first)});
    if (!mark) return;
    const std::uint64_t sign = std::uint64_t{1} << (8 * valueBytes_ - 1);
    ranges_.push_back({isFloat_ && (*mark & sign) != 0 ? *mark ^ (sign - 1) : *mark, 0});
}

bool MissingValues::find(const std::byte* values, std::size_t count, const std::uint8_t* mask,
                         std::uint8_t* flags) const {
    if (mask != nullptr) std::memcpy(flags, mask, count);
    else std::memset(flags, 0, count);
    for (const decode::KeyRange& range : ranges_)
        HWY_DYNAMIC_DISPATCH(flagRange)(values, valueBytes_, count, isFloat_, range, flags);
    return !empty() && HWY_DYNAMIC_DISPATCH(anyUnmasked)(flags, mask, count);
}

void replaceFlagged(std::byte* values, std::size_t valueBytes, std::size_t count, const std::uint8_t* flags,
                    std::uint64_t bits) {
    HWY_DYNAMIC_DISPATCH(replace)(values, valueBytes, count, flags, bits);
}

} // namespace h5prism::stream
#endif
