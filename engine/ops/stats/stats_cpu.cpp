#include "engine/ops/stats/kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/stats/stats_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::stats::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Values go through SIMD in batches of this many, a multiple of any vector's lanes. What is left
/// over, and 64-bit integers, follow the scalar rules.
constexpr std::uint32_t kBatch = 256;

template <class T>
std::uint32_t findFirst(const T* values, T wanted) {
    const hn::ScalableTag<T> tag;
    std::uint32_t at = 0;
    while (hn::AllFalse(tag, hn::Eq(hn::LoadU(tag, values + at), hn::Set(tag, wanted)))) at += hn::Lanes(tag);
    while (values[at] != wanted) ++at;
    return at;
}

/// Counts in floats, which hold a run's counts exactly.
template <class T>
Extremes findExtremes(const T* values, std::uint32_t count, std::uint64_t start) {
    const hn::ScalableTag<T> tag;
    const std::size_t lanes = hn::Lanes(tag);
    const auto infinity = hn::Set(tag, std::numeric_limits<T>::infinity());
    const auto one = hn::Set(tag, 1);
    const auto total = [&](auto counts) HWY_ATTR {
        return static_cast<std::uint64_t>(hn::GetLane(hn::SumOfLanes(tag, counts)));
    };
    auto low = infinity;
    auto high = hn::Neg(infinity);
    auto finites = hn::Zero(tag);
    auto zeros = hn::Zero(tag);
    for (std::size_t i = 0; i < count; i += 2 * lanes) {
        const auto a = hn::LoadU(tag, values + i);
        const auto b = hn::LoadU(tag, values + i + lanes);
        const auto aFinite = hn::Lt(hn::Abs(a), infinity);
        const auto bFinite = hn::Lt(hn::Abs(b), infinity);
        low =
            hn::Min(low, hn::Min(hn::IfThenElse(aFinite, a, infinity), hn::IfThenElse(bFinite, b, infinity)));
        high = hn::Max(high, hn::Max(hn::IfThenElse(aFinite, a, hn::Neg(infinity)),
                                     hn::IfThenElse(bFinite, b, hn::Neg(infinity))));
        finites =
            hn::Add(finites, hn::Add(hn::IfThenElseZero(aFinite, one), hn::IfThenElseZero(bFinite, one)));
        zeros = hn::Add(zeros, hn::Add(hn::IfThenElseZero(hn::Eq(a, hn::Zero(tag)), one),
                                       hn::IfThenElseZero(hn::Eq(b, hn::Zero(tag)), one)));
    }
    Extremes found{.count = total(finites), .zeros = total(zeros)};
    if (found.count != count) {
        auto above = hn::Zero(tag);
        auto below = hn::Zero(tag);
        for (std::size_t i = 0; i < count; i += lanes) {
            const auto value = hn::LoadU(tag, values + i);
            above = hn::Add(above, hn::IfThenElseZero(hn::Eq(value, infinity), one));
            below = hn::Add(below, hn::IfThenElseZero(hn::Eq(value, hn::Neg(infinity)), one));
        }
        found.positiveInfinity = total(above);
        found.negativeInfinity = total(below);
        found.nan = count - found.count - found.positiveInfinity - found.negativeInfinity;
    }
    if (found.count == 0) return found;
    const T min = hn::GetLane(hn::MinOfLanes(tag, low));
    const T max = hn::GetLane(hn::MaxOfLanes(tag, high));
    found.merge({Ruler::keyOf(min), Ruler::keyOf(max), start + findFirst(values, min),
                 start + findFirst(values, max)});
    return found;
}

/// Grid::place for a batch. What is not finite goes to bin kBins.
template <bool AllFinite, class T>
HWY_INLINE void placeBatch(const T* values, const Grid& grid, Moments& moments, std::int32_t* bins) {
    const hn::ScalableTag<double> tag;
    const std::size_t lanes = hn::Lanes(tag);
    const hn::Rebind<std::int32_t, decltype(tag)> binTag;
    const auto scale = hn::Set(tag, grid.scale);
    const auto centre = hn::Set(tag, static_cast<double>(grid.centre));
    const auto first = hn::Set(tag, static_cast<double>(grid.first));
    const auto place = [&](std::size_t i) HWY_ATTR {
        hn::Vec<decltype(tag)> value;
        if constexpr (std::is_same_v<T, double>) value = hn::LoadU(tag, values + i);
        else value = hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, decltype(tag)>(), values + i));
        const auto scaled = hn::Mul(value, scale);
        auto edge = hn::Floor(scaled);
        if constexpr (std::is_same_v<T, double>) { // A float cannot underflow here.
            edge = hn::IfThenElse(hn::Lt(value, hn::Zero(tag)), hn::Min(edge, hn::Set(tag, -1.0)), edge);
        }
        auto bin = hn::Sub(edge, first);
        auto distance = hn::Sub(scaled, centre);
        if constexpr (!AllFinite) {
            const auto finite = hn::Lt(hn::Abs(value), hn::Set(tag, HUGE_VAL));
            bin = hn::IfThenElse(finite, bin, hn::Set(tag, kBins));
            distance = hn::IfThenElseZero(finite, distance);
        }
        hn::StoreU(hn::DemoteTo(binTag, bin), binTag, bins + i);
        return distance;
    };
    auto sum = hn::Zero(tag);
    auto squares = hn::Zero(tag);
    for (std::size_t i = 0; i < kBatch; i += 2 * lanes) {
        const auto a = place(i);
        const auto b = place(i + lanes);
        sum = hn::Add(sum, hn::Add(a, b));
        squares = hn::Add(squares, hn::MulAdd(a, a, hn::Mul(b, b)));
    }
    moments.merge({hn::GetLane(hn::SumOfLanes(tag, sum)), hn::GetLane(hn::SumOfLanes(tag, squares))});
}

template <class T>
Summary summarizeAs(const T* values, const Values& run) {
    const std::uint32_t batched = std::is_integral_v<T> ? 0 : run.count / kBatch * kBatch;
    Summary summary{.ruler = run.ruler};
    ExtremesFinder<T> rest;
    for (std::uint32_t i = batched; i < run.count; ++i) rest.add(values[i], i);
    summary.extremes = rest.found(run.start);
    if constexpr (!std::is_integral_v<T>) summary.extremes.merge(findExtremes(values, batched, run.start));
    if (summary.extremes.count == 0) return summary;
    summary.chooseGrid(values, run.count);

    // Several histograms in turn, so that equal neighbours do not wait for each other.
    constexpr std::uint32_t kCopies = 8;
    std::uint32_t counts[kBins + 1][kCopies] = {};
    const Grid grid = summary.grid;
    Moments moments;
    if constexpr (!std::is_integral_v<T>) {
        for (std::uint32_t start = 0; start < batched; start += kBatch) {
            HWY_ALIGN std::int32_t bins[kBatch];
            if (summary.extremes.count == run.count) placeBatch<true>(values + start, grid, moments, bins);
            else placeBatch<false>(values + start, grid, moments, bins);
            for (std::uint32_t i = 0; i < kBatch; i += kCopies) {
#pragma GCC unroll 8
                for (std::uint32_t copy = 0; copy < kCopies; ++copy) ++counts[bins[i + copy]][copy];
            }
        }
    }
    for (std::uint32_t i = batched; i < run.count; ++i) {
        if (isFinite(values[i])) ++counts[grid.place(values[i], moments)][i % kCopies];
    }
    summary.moments = moments;
    for (int bin = 0; bin < kBins; ++bin) {
        for (const std::uint32_t count : counts[bin]) summary.bins[bin] += count;
    }
    return summary;
}

Summary summarize(const Values& run) {
    return run.visit([&](const auto* values) HWY_ATTR { return summarizeAs(values, run); });
}

} // namespace h5prism::ops::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops::stats {

HWY_EXPORT(summarize);

Summary summarizeOnCpu(const Values& values) { return HWY_DYNAMIC_DISPATCH(summarize)(values); }

} // namespace h5prism::ops::stats
#endif
