#include "engine/ops/stats/kernels.hpp"

#include <algorithm>
#include <concepts>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/stats/stats_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::stats::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Values go through SIMD in batches of this many, a multiple of two vectors. What is left over
/// follows the scalar rules.
constexpr std::uint32_t kBatch = 64;

/// Neighbours go to different copies of the histogram, so that equal ones do not wait for each other.
/// What the sieve does not keep goes to an extra bin.
constexpr std::uint32_t kCopies = 8;
using Counts = std::uint32_t[kCopies][kBins + 1];

template <class T>
std::uint32_t findFirst(const T* values, T wanted) {
    const hn::ScalableTag<T> tag;
    const auto matches = [&](std::size_t at)
                             HWY_ATTR { return hn::Eq(hn::LoadU(tag, values + at), hn::Set(tag, wanted)); };
    std::uint32_t at = 0;
    while (hn::AllFalse(tag, hn::Or(matches(at), matches(at + hn::Lanes(tag))))) at += 2 * hn::Lanes(tag);
    while (values[at] != wanted) ++at;
    return at;
}

template <class T>
Extremes extremesOf(const T* values, T min, T max, std::uint64_t start) {
    return {Ruler::keyOf(min), Ruler::keyOf(max), start + findFirst(values, min),
            start + findFirst(values, max)};
}

template <std::integral T>
Extremes findIntegerExtremes(const T* values, std::uint32_t count, std::uint64_t start) {
    if (count == 0) return {};
    const hn::ScalableTag<T> tag;
    auto low = hn::LoadU(tag, values);
    auto high = low;
    auto zeros = hn::Zero(tag);
    for (std::size_t i = 0; i < count; i += 2 * hn::Lanes(tag)) {
        const auto a = hn::LoadU(tag, values + i);
        const auto b = hn::LoadU(tag, values + i + hn::Lanes(tag));
        low = hn::Min(low, hn::Min(a, b));
        high = hn::Max(high, hn::Max(a, b));
        zeros = hn::Sub(zeros, hn::Add(hn::VecFromMask(tag, hn::Eq(a, hn::Zero(tag))),
                                       hn::VecFromMask(tag, hn::Eq(b, hn::Zero(tag)))));
    }
    Extremes found = extremesOf(values, hn::GetLane(hn::MinOfLanes(tag, low)),
                                hn::GetLane(hn::MaxOfLanes(tag, high)), start);
    found.count = count;
    found.zeros = static_cast<std::uint64_t>(hn::GetLane(hn::SumOfLanes(tag, zeros)));
    return found;
}

/// Sieve::keeps for one vector, of a type that holds every T. Unless `Sieved`, that means finite.
template <bool Sieved, class AnyTag, class T>
HWY_INLINE auto keeps(AnyTag tag, hn::Vec<AnyTag> value, const Sieve<T>& sieve) {
    if constexpr (!Sieved) {
        return hn::Lt(hn::Abs(value), hn::Set(tag, std::numeric_limits<T>::infinity()));
    } else {
        const auto low = hn::Set(tag, sieve.low);
        const auto high = hn::Set(tag, sieve.high);
        auto within = hn::Eq(value, value);
        if constexpr (std::is_integral_v<T>)
            within = hn::Not(hn::Or(hn::Lt(value, low), hn::Gt(value, high)));
        else within = hn::And(hn::Ge(value, low), hn::Le(value, high));
        return sieve.mark.exists
                   ? hn::AndNot(hn::Eq(value, hn::Set(tag, sieve.mark.template as<T>())), within)
                   : within;
    }
}

/// Tells apart the `rejected` values that the sieve does not keep.
template <class T>
Extremes countRejected(const T* values, std::uint32_t count, std::uint64_t rejected, const Sieve<T>& sieve) {
    const hn::ScalableTag<T> tag;
    const hn::RebindToUnsigned<decltype(tag)> bitsTag;
    const T mark = sieve.mark.template as<T>();
    Extremes found;
    for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
        const auto value = hn::LoadU(tag, values + i);
        found.above += hn::CountTrue(tag, hn::Gt(value, hn::Set(tag, sieve.high)));
        found.below += hn::CountTrue(tag, hn::Lt(value, hn::Set(tag, sieve.low)));
        found.missing += hn::CountTrue(
            bitsTag, hn::Eq(hn::BitCast(bitsTag, value), hn::BitCast(bitsTag, hn::Set(tag, mark))));
    }
    if (!sieve.mark.exists) found.missing = 0;
    if (mark > sieve.high) found.above -= found.missing;
    if (mark < sieve.low) found.below -= found.missing;
    found.nan = rejected - found.above - found.below - found.missing;
    return found;
}

/// Counts in T, as even a float holds a tile's counts exactly.
template <bool Sieved, class T>
Extremes findExtremes(const T* values, std::uint32_t count, std::uint64_t start, const Sieve<T> sieve) {
    const hn::ScalableTag<T> tag;
    const std::size_t lanes = hn::Lanes(tag);
    const auto highest = hn::Set(tag, sieve.high);
    const auto lowest = hn::Set(tag, sieve.low);
    const auto one = hn::Set(tag, 1);
    const auto total = [&](auto counts) HWY_ATTR {
        return static_cast<std::uint64_t>(hn::GetLane(hn::SumOfLanes(tag, counts)));
    };
    auto low = highest;
    auto high = lowest;
    auto kept = hn::Zero(tag);
    auto zeros = hn::Zero(tag);
    for (std::size_t i = 0; i < count; i += 2 * lanes) {
        const auto a = hn::LoadU(tag, values + i);
        const auto b = hn::LoadU(tag, values + i + lanes);
        const auto aKept = keeps<Sieved>(tag, a, sieve);
        const auto bKept = keeps<Sieved>(tag, b, sieve);
        low = hn::Min(low, hn::Min(hn::IfThenElse(aKept, a, highest), hn::IfThenElse(bKept, b, highest)));
        high = hn::Max(high, hn::Max(hn::IfThenElse(aKept, a, lowest), hn::IfThenElse(bKept, b, lowest)));
        kept = hn::Add(kept, hn::Add(hn::IfThenElseZero(aKept, one), hn::IfThenElseZero(bKept, one)));
        zeros = hn::Add(zeros, hn::Add(hn::IfThenElseZero(hn::Eq(a, hn::Zero(tag)), one),
                                       hn::IfThenElseZero(hn::Eq(b, hn::Zero(tag)), one)));
    }
    Extremes found{.count = total(kept), .zeros = sieve.keeps(0) ? total(zeros) : 0};
    if (found.count != count) found.merge(countRejected(values, count, count - found.count, sieve));
    if (found.count == 0) return found;
    found.merge(extremesOf(values, hn::GetLane(hn::MinOfLanes(tag, low)),
                           hn::GetLane(hn::MaxOfLanes(tag, high)), start));
    return found;
}

using Tag = hn::CappedTag<double, kCopies / 2>;
using Vector = hn::Vec<Tag>;

HWY_INLINE void keepOnly(hn::Mask<Tag> kept, Vector& bin, Vector& distance) {
    bin = hn::IfThenElse(kept, bin, hn::Set(Tag(), kBins));
    distance = hn::IfThenElseZero(kept, distance);
}

/// Grid::place for one vector. `Plain` means that all values are kept, and that the grid needs no boost.
template <bool Plain, std::floating_point T>
HWY_INLINE void place(const T* values, const Grid& grid, const Sieve<T>& sieve, Vector& bin,
                      Vector& distance) {
    const Tag tag;
    Vector value;
    if constexpr (std::is_same_v<T, double>) value = hn::LoadU(tag, values);
    else value = hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, Tag>(), values));
    Vector scaled = hn::Mul(value, hn::Set(tag, grid.scale));
    if constexpr (!Plain) scaled = hn::Mul(scaled, hn::Set(tag, grid.boost));
    Vector edge = hn::Floor(scaled);
    if constexpr (std::is_same_v<T, double>) { // A float cannot underflow here.
        edge = hn::IfThenElse(hn::Lt(value, hn::Zero(tag)), hn::Min(edge, hn::Set(tag, -1.0)), edge);
    }
    bin = hn::Sub(edge, hn::Set(tag, static_cast<double>(grid.first)));
    distance = hn::Sub(scaled, hn::Set(tag, static_cast<double>(grid.centre)));
    if constexpr (!Plain) keepOnly(keeps<true>(tag, value, sieve), bin, distance);
}

template <bool Plain, std::integral T>
HWY_INLINE void place(const T* values, const Grid& grid, const Sieve<T>& sieve, Vector& bin,
                      Vector& distance) {
    const Tag tag;
    const hn::RebindToUnsigned<Tag> bitsTag;
    // Below 2^52, by way of a double's fraction: AVX2 has no such conversion.
    const auto toVector = [&](auto small) HWY_ATTR {
        return hn::Sub(hn::Or(hn::BitCast(tag, small), hn::Set(tag, 0x1p52)), hn::Set(tag, 0x1p52));
    };
    const std::uint64_t firstEdge =
        (static_cast<std::uint64_t>(grid.first) << grid.exponent) - Ruler::keyOf(T{0});
    const auto above = hn::Sub(hn::LoadU(bitsTag, reinterpret_cast<const std::uint64_t*>(values)),
                               hn::Set(bitsTag, firstEdge));
    bin = toVector(hn::ShiftRightSame(above, grid.exponent));
    const auto fraction = hn::ShiftRight<12>(hn::ShiftLeftSame(hn::ShiftLeft<1>(above), 63 - grid.exponent));
    distance = hn::MulAdd(toVector(fraction), hn::Set(tag, 0x1p-52),
                          hn::Sub(bin, hn::Set(tag, static_cast<double>(grid.centre - grid.first))));
    if constexpr (!Plain) {
        const hn::Rebind<T, Tag> ownTag;
        keepOnly(hn::RebindMask(tag, keeps<true>(ownTag, hn::LoadU(ownTag, values), sieve)), bin, distance);
    }
}

template <bool Plain, class T>
Moments placeAll(const T* values, std::uint32_t count, const Grid grid, const Sieve<T> sieve,
                 Counts& counts) {
    const Tag tag;
    const std::size_t lanes = hn::Lanes(tag);
    const auto placeOne = [&](std::size_t i, std::int32_t* bins) HWY_ATTR {
        const hn::Rebind<std::int32_t, Tag> binTag;
        Vector bin, distance;
        place<Plain>(values + i, grid, sieve, bin, distance);
        hn::StoreU(hn::DemoteTo(binTag, bin), binTag, bins);
        return distance;
    };
    auto sum = hn::Zero(tag);
    auto squares = hn::Zero(tag);
    // Counting lags a batch behind, so that it overlaps the arithmetic without waiting for it.
    HWY_ALIGN std::int32_t bins[kBatch];
    std::fill_n(bins, kBatch, kBins);
    for (std::size_t i = 0; i < count; i += 2 * lanes) {
        std::int32_t* const slot = bins + i % kBatch;
#pragma GCC unroll 8
        for (std::size_t copy = 0; copy < 2 * lanes; ++copy) ++counts[copy][slot[copy]];
        const auto a = placeOne(i, slot);
        const auto b = placeOne(i + lanes, slot + lanes);
        sum = hn::Add(sum, hn::Add(a, b));
        squares = hn::Add(squares, hn::MulAdd(a, a, hn::Mul(b, b)));
    }
    for (const std::int32_t bin : bins) ++counts[0][bin];
    return {hn::GetLane(hn::SumOfLanes(tag, sum)), hn::GetLane(hn::SumOfLanes(tag, squares))};
}

template <class T>
Summary summarizeAs(const T* values, const Values& tile) {
    const std::uint32_t batched = tile.count / kBatch * kBatch;
    Summary summary{.ruler = tile.ruler};
    const Sieve<T> sieve = tile.sieve<T>();
    ExtremesFinder<T> rest;
    for (std::uint32_t i = batched; i < tile.count; ++i) rest.add(values[i], i, sieve);
    summary.extremes = rest.found(tile.start);
    if (tile.isSieved) summary.extremes.merge(findExtremes<true>(values, batched, tile.start, sieve));
    else if constexpr (std::is_integral_v<T>)
        summary.extremes.merge(findIntegerExtremes(values, batched, tile.start));
    else summary.extremes.merge(findExtremes<false>(values, batched, tile.start, sieve));
    if (summary.extremes.count == 0) return summary;
    summary.chooseGrid(values, tile.count, sieve);

    Counts counts = {};
    const Grid grid = summary.grid;
    Moments moments = summary.extremes.count == tile.count && grid.boost == 1
                          ? placeAll<true>(values, batched, grid, sieve, counts)
                          : placeAll<false>(values, batched, grid, sieve, counts);
    for (std::uint32_t i = batched; i < tile.count; ++i) {
        if (sieve.keeps(values[i])) ++counts[i % kCopies][grid.place(values[i], moments)];
    }
    summary.moments = moments;
    for (const auto& copy : counts) {
        for (int bin = 0; bin < kBins; ++bin) summary.bins[bin] += copy[bin];
    }
    return summary;
}

Summary summarize(const Values& tile) {
    return tile.visit([&](const auto* values) HWY_ATTR { return summarizeAs(values, tile); });
}

} // namespace h5prism::ops::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops::stats {

HWY_EXPORT(summarize);

Summary summarizeOnCpu(const Values& values) { return HWY_DYNAMIC_DISPATCH(summarize)(values); }

} // namespace h5prism::ops::stats
#endif
