#include "engine/ops/compare/kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/compare/compare_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::compare::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<double>;
using Vector = hn::Vec<Tag>;

template <class Part, bool IsComplex>
HWY_INLINE void load(const void* data, std::size_t index, Vector& re, Vector& im) {
    const hn::Rebind<Part, Tag> tag;
    const auto widen = [](auto value) HWY_ATTR {
        if constexpr (std::is_same_v<Part, double>) return value;
        else return hn::PromoteTo(Tag(), value);
    };
    if constexpr (IsComplex) {
        hn::Vec<decltype(tag)> first, second;
        hn::LoadInterleaved2(tag, static_cast<const Part*>(data) + 2 * index, first, second);
        re = widen(first);
        im = widen(second);
    } else {
        re = widen(hn::LoadU(tag, static_cast<const Part*>(data) + index));
        im = hn::Zero(Tag());
    }
}

/// Tally::add for a batch of ordinary numbers and pairs of NaN. False, with the tally untouched, if
/// the batch holds anything else: an infinity, a lone NaN, or a magnitude that cannot be squared.
template <class Part, bool IsComplex>
bool addBatch(const Pairs& pairs, std::uint32_t first, Tally& tally) {
    const Tag tag;
    const Vector zero = hn::Zero(tag);
    const Vector relative = hn::Set(tag, pairs.tolerance.relative);
    const Vector absolute = hn::Set(tag, pairs.tolerance.absolute);
    const bool needsReference = pairs.tolerance.relative != 0;
    const void* const a = pairs.a.data;
    const void* const b = pairs.b.data;
    double* const difference = pairs.difference;
    const auto isNan = [](Vector re, Vector im) HWY_ATTR {
        return IsComplex ? hn::Or(hn::IsNaN(re), hn::IsNaN(im)) : hn::IsNaN(re);
    };
    const auto isTiny = [&](Vector re, Vector im) HWY_ATTR {
        const Vector size = IsComplex ? hn::Add(hn::Abs(re), hn::Abs(im)) : hn::Abs(re);
        return hn::And(hn::Gt(size, zero), hn::Lt(size, hn::Set(tag, kSmall)));
    };
    const auto squared = [](Vector re, Vector im) HWY_ATTR {
        return IsComplex ? hn::MulAdd(re, re, hn::Mul(im, im)) : hn::Mul(re, re);
    };

    HWY_ALIGN double errors[kBatch];
    HWY_ALIGN double allowances[kBatch];
    Vector errorEnergy = zero, referenceEnergy = zero, worst = zero, mismatches = zero, nans = zero;
    auto tiny = hn::FirstN(tag, 0);
    for (std::size_t i = 0; i < kBatch; i += hn::Lanes(tag)) {
        Vector aRe, aIm, bRe, bIm;
        load<Part, IsComplex>(a, first + i, aRe, aIm);
        load<Part, IsComplex>(b, first + i, bRe, bIm);
        const Vector re = hn::Sub(aRe, bRe);
        const Vector im = hn::Sub(aIm, bIm);
        if (difference != nullptr) {
            if constexpr (IsComplex) hn::StoreInterleaved2(re, im, tag, difference + 2 * (first + i));
            else hn::StoreU(re, tag, difference + first + i);
        }
        if constexpr (std::is_same_v<Part, double>)
            tiny = hn::Or(tiny, hn::Or(isTiny(re, im), isTiny(bRe, bIm)));
        const auto bothNan = hn::And(isNan(aRe, aIm), isNan(bRe, bIm));
        const Vector errorSquared = hn::IfThenZeroElse(bothNan, squared(re, im));
        const Vector referenceSquared = hn::IfThenZeroElse(bothNan, squared(bRe, bIm));
        const Vector error = IsComplex ? hn::Sqrt(errorSquared) : hn::IfThenZeroElse(bothNan, hn::Abs(re));
        Vector allowed = absolute; // NaN for a pair of NaN, which no error exceeds.
        if (needsReference)
            allowed = hn::MulAdd(relative, IsComplex ? hn::Sqrt(referenceSquared) : hn::Abs(bRe), absolute);
        hn::Store(error, tag, errors + i);
        hn::Store(allowed, tag, allowances + i);
        errorEnergy = hn::Add(errorEnergy, errorSquared);
        referenceEnergy = hn::Add(referenceEnergy, referenceSquared);
        worst = hn::Max(worst, error);
        mismatches = hn::Add(mismatches, hn::IfThenElseZero(hn::Gt(error, allowed), hn::Set(tag, 1)));
        nans = hn::Add(nans, hn::IfThenElseZero(bothNan, hn::Set(tag, 1)));
    }

    const auto total = [&](Vector values) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(tag, values)); };
    Tally batch{.error = {.medium = total(errorEnergy)}, .reference = {.medium = total(referenceEnergy)}};
    if (!(batch.error.medium + batch.reference.medium < kLarge * kLarge) || !hn::AllFalse(tag, tiny))
        return false;
    const std::uint64_t start = pairs.start + first;
    batch.nonFinite = static_cast<std::uint64_t>(total(nans));
    batch.mismatches = static_cast<std::uint64_t>(total(mismatches));
    if (batch.mismatches != 0) {
        std::uint32_t low = 0;
        std::uint32_t high = kBatch - 1;
        while (tally.mismatches == 0 && !(errors[low] > allowances[low])) ++low;
        while (!(errors[high] > allowances[high])) --high;
        batch.firstMismatch = start + low;
        batch.lastMismatch = start + high;
    }
    if (const double largest = hn::GetLane(hn::MaxOfLanes(tag, worst)); largest > tally.maxError) {
        batch.maxError = largest;
        batch.worstAt =
            start + static_cast<std::uint64_t>(std::find(errors, errors + kBatch, largest) - errors);
    }
    tally.merge(batch);
    return true;
}

bool tryBatch(const Pairs& pairs, std::uint32_t first, Tally& tally) {
    if (pairs.a.dtype != pairs.b.dtype) return false;
    switch (pairs.a.dtype) {
    case DType::Float32: return addBatch<float, false>(pairs, first, tally);
    case DType::Float64: return addBatch<double, false>(pairs, first, tally);
    case DType::Complex64: return addBatch<float, true>(pairs, first, tally);
    case DType::Complex128: return addBatch<double, true>(pairs, first, tally);
    default: return false;
    }
}

} // namespace h5prism::ops::compare::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops::compare {
namespace {

HWY_EXPORT(tryBatch);

} // namespace

Tally tallyOnCpu(const Pairs& pairs) {
    Tally tally;
    for (std::uint32_t first = 0; first < pairs.count; first += kBatch) {
        const std::uint32_t end = std::min(first + kBatch, pairs.count);
        if (end - first == kBatch && HWY_DYNAMIC_DISPATCH(tryBatch)(pairs, first, tally)) continue;
        Tally batch;
        for (std::uint32_t i = first; i < end; ++i) pairs.add(batch, i, pairs.a[i], pairs.b[i]);
        tally.merge(batch);
    }
    return tally;
}

} // namespace h5prism::ops::compare
#endif
