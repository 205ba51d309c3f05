// Plain loops over the rule, which the compiler vectorises once for AVX2 and once for any CPU.

#include "engine/ops/convert/simd.hpp"

#include <algorithm>
#include <array>

// Memory limits these loops, so more targets would only cost compile time.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSE4 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/convert/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::conversion::HWY_NAMESPACE {
namespace {

// This many elements are converted in one step, so that its arrays stay in the first cache.
constexpr std::size_t kStep = 512;
constexpr std::uint32_t kClamped = 1;
constexpr std::uint32_t kFlushed = 2;

template <class Wide>
struct Scratch {
    alignas(64) std::array<Wide, 2 * kStep> values;
    alignas(64) std::array<ErrorOf<Wide>, 2 * kStep> errors;
    alignas(64) std::array<std::uint32_t, 2 * kStep> flags;
};

template <class From, class Wide>
void widenAll(const std::byte* HWY_RESTRICT source, Wide* HWY_RESTRICT values, std::size_t count) {
    const auto* typed = reinterpret_cast<const Stored<From>*>(source);
    for (std::size_t i = 0; i < count; ++i) values[i] = widen<Wide>(typed[i]);
}

template <class To, class Wide, class Round>
HWY_INLINE void roundEach(const Wide* HWY_RESTRICT values, std::byte* HWY_RESTRICT target,
                          ErrorOf<Wide>* HWY_RESTRICT errors, std::uint32_t* HWY_RESTRICT flags,
                          std::size_t count, const Round& round) {
    for (std::size_t i = 0; i < count; ++i) {
        auto rounded = round(values[i]); // GCC does not vectorise it as const.
        if constexpr (kIsSmallFloat<To>)
            reinterpret_cast<decltype(To::bits)*>(target)[i] = rounded.value.bits;
        else reinterpret_cast<Stored<To>*>(target)[i] = rounded.value;
        errors[i] = rounded.error;
        flags[i] = (rounded.clamped ? kClamped : 0) | (rounded.flushed ? kFlushed : 0);
    }
}

template <class To, class Wide>
HWY_FLATTEN void roundAll(const Wide* HWY_RESTRICT values, std::byte* HWY_RESTRICT target,
                          ErrorOf<Wide>* HWY_RESTRICT errors, std::uint32_t* HWY_RESTRICT flags,
                          std::size_t count, bool overflowToInfinity) {
    if constexpr (kHasShortcut<Wide, To>) {
        std::uint32_t inRange = 0;
        for (std::size_t i = 0; i < count; ++i) inRange += isInRange<To>(values[i]) ? 1 : 0;
        if (inRange == count)
            return roundEach<To>(values, target, errors, flags, count,
                                 [](float x) { return roundInRange<To>(x); });
    }
    roundEach<To>(values, target, errors, flags, count,
                  [=](Wide x) { return roundTo<To>(x, overflowToInfinity); });
}

/// Takes the magnitudes of pairs in place, as far as none needs hypot, and returns how many.
std::size_t takePlainMagnitudes(double* values, std::size_t count) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<double> tag;
    std::size_t done = 0;
    for (; done + hn::Lanes(tag) <= count; done += hn::Lanes(tag)) {
        auto re = hn::Zero(tag);
        auto im = hn::Zero(tag);
        hn::LoadInterleaved2(tag, values + 2 * done, re, im);
        const auto square = hn::MulAdd(re, re, hn::Mul(im, im));
        const auto isZero = hn::Eq(hn::Or(re, im), hn::Zero(tag));
        const auto isPlain = hn::And(hn::Gt(square, hn::Set(tag, kLeastPlainSquare)),
                                     hn::Lt(square, hn::Set(tag, 1 / kLeastPlainSquare)));
        if (!hn::AllTrue(tag, hn::Or(isZero, isPlain))) break;
        hn::StoreU(hn::Sqrt(square), tag, values + done);
    }
    return done;
}

template <class Wide>
HWY_FLATTEN void rearrangeAll(Recipe recipe, Wide* values, std::size_t count) {
    int done = 0;
    if constexpr (std::is_same_v<Wide, double>) {
        if (recipe.fromComplex && recipe.part == ComplexPart::Abs)
            done = static_cast<int>(takePlainMagnitudes(values, count));
    }
    rearrange(recipe, values, static_cast<int>(count), done);
}

template <class Wide>
using WidenStep = void (*)(const std::byte*, Wide*, std::size_t);
template <class Wide>
using RoundStep = void (*)(const Wide*, std::byte*, ErrorOf<Wide>*, std::uint32_t*, std::size_t, bool);

template <class Wide>
WidenStep<Wide> findWidenStep(DType from) {
    return visitDType(from, []<class From>(TypeTag<From>) -> WidenStep<Wide> {
        if constexpr (kWidensTo<From, Wide>) return &widenAll<From, Wide>;
        else return nullptr;
    });
}

template <class Wide>
RoundStep<Wide> findRoundStep(DType to) {
    return visitDType(to, []<class To>(TypeTag<To>) -> RoundStep<Wide> {
        if constexpr (kRoundsTo<Wide, To>) return &roundAll<To, Wide>;
        else return nullptr;
    });
}

/// `Parts` numbers make an element.
template <std::size_t Parts, class Real>
HWY_NOINLINE void tally(const Real* errors, const std::uint32_t* flags, std::size_t count,
                        std::uint64_t first, LossReport& report) {
    // A maximum of floats does not vectorise. A count of those above the last one does, and is mostly 0.
    const auto largest = static_cast<Real>(report.largestError);
    using Count = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    Count larger = 0;
    Count changed = 0;
    std::uint32_t clamped = 0;
    std::uint32_t flushed = 0;
    for (std::size_t i = 0; i < count * Parts; i += Parts) {
        const Real error = errors[i] > errors[i + Parts - 1] ? errors[i] : errors[i + Parts - 1];
        const std::uint32_t flag = flags[i] | flags[i + Parts - 1];
        larger += error > largest ? 1 : 0;
        changed += error != 0 ? 1 : 0;
        clamped += flag & kClamped;
        flushed += flag / kFlushed;
    }
    LossReport loss{changed, clamped, flushed};
    if (larger != 0) {
        const Real* worst = std::max_element(errors, errors + count * Parts);
        loss.largestError = *worst;
        loss.worst = first + (worst - errors) / Parts;
    }
    if (clamped != 0 && report.clamped == 0) {
        const auto isClamped = [](std::uint32_t flag) { return (flag & kClamped) != 0; };
        loss.firstClamped = first + (std::find_if(flags, flags + count * Parts, isClamped) - flags) / Parts;
    }
    report.merge(loss);
}

template <class Wide>
void convertThrough(const Recipe& recipe, const std::byte* source, std::byte* target, std::size_t count,
                    LossReport* report) {
    const WidenStep<Wide> widenStep = findWidenStep<Wide>(recipe.from);
    const RoundStep<Wide> roundStep = findRoundStep<Wide>(recipe.to);
    const std::size_t fromParts = recipe.fromComplex ? 2 : 1;
    if constexpr (std::is_floating_point_v<Wide>) {
        if (recipe.to == kDTypeOf<Wide> &&
            !recipe.rearranges()) { // Widening is all there is to do, and it loses nothing.
            auto* results = reinterpret_cast<Wide*>(target);
            widenStep(source, results, count * fromParts);
            if (isInteger(recipe.from)) return;
            for (std::size_t i = 0; i < count * fromParts; ++i)
                results[i] = roundTo<Wide>(results[i], false).value;
            return;
        }
    }
    const std::size_t toParts = recipe.toComplex ? 2 : 1;
    const std::size_t fromBytes = fromParts * byteSize(recipe.from);
    const std::size_t toBytes = toParts * byteSize(recipe.to);
    const bool alreadyWide =
        !isInteger(recipe.from) && byteSize(recipe.from) == sizeof(Wide) && !recipe.rearranges();
    Scratch<Wide> scratch;
    for (std::size_t first = 0; first < count; first += kStep) {
        const std::size_t size = std::min(kStep, count - first);
        const std::byte* elements = source + first * fromBytes;
        if (!alreadyWide) widenStep(elements, scratch.values.data(), size * fromParts);
        if (recipe.rearranges()) rearrangeAll(recipe, scratch.values.data(), size);
        roundStep(alreadyWide ? reinterpret_cast<const Wide*>(elements) : scratch.values.data(),
                  target + first * toBytes, scratch.errors.data(), scratch.flags.data(), size * toParts,
                  recipe.overflowToInfinity);
        if (report == nullptr) continue;
        if (recipe.toComplex) tally<2>(scratch.errors.data(), scratch.flags.data(), size, first, *report);
        else tally<1>(scratch.errors.data(), scratch.flags.data(), size, first, *report);
    }
}

} // namespace

void convertAdjacent(const Recipe& recipe, const std::byte* source, std::byte* target, std::size_t count,
                     LossReport* report) {
    switch (recipe.wide) {
    case WideType::Float: convertThrough<float>(recipe, source, target, count, report); break;
    case WideType::Double: convertThrough<double>(recipe, source, target, count, report); break;
    case WideType::Integer: convertThrough<WideInteger>(recipe, source, target, count, report); break;
    }
}

} // namespace h5prism::ops::conversion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops::conversion {

HWY_EXPORT(convertAdjacent);

void convertAdjacent(const Recipe& recipe, const std::byte* source, std::byte* target, std::size_t count,
                     LossReport* report) {
    HWY_DYNAMIC_DISPATCH(convertAdjacent)(recipe, source, target, count, report);
}

} // namespace h5prism::ops::conversion
#endif
