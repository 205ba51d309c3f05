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

constexpr std::size_t kBlock = 512; // Elements; a block's arrays stay in the first cache.
constexpr std::uint32_t kClamped = 1;
constexpr std::uint32_t kFlushed = 2;

template <class Wide>
struct Block {
    alignas(64) std::array<Wide, 2 * kBlock> values;
    alignas(64) std::array<ErrorOf<Wide>, 2 * kBlock> errors;
    alignas(64) std::array<std::uint32_t, 2 * kBlock> flags;
};

template <class From, class Wide>
void widenAll(const std::byte* HWY_RESTRICT source, Wide* HWY_RESTRICT values, std::size_t count) {
    const auto* typed = reinterpret_cast<const Stored<From>*>(source);
    for (std::size_t i = 0; i < count; ++i) values[i] = widen<Wide>(typed[i]);
}

template <class To, class Wide>
HWY_FLATTEN void roundAll(const Wide* HWY_RESTRICT values, std::byte* HWY_RESTRICT target,
                          ErrorOf<Wide>* HWY_RESTRICT errors, std::uint32_t* HWY_RESTRICT flags,
                          std::size_t count, bool overflowToInfinity) {
    for (std::size_t i = 0; i < count; ++i) {
        const auto rounded = roundTo<To>(values[i], overflowToInfinity);
        if constexpr (kIsSmallFloat<To>)
            reinterpret_cast<decltype(To::bits)*>(target)[i] = rounded.value.bits;
        else reinterpret_cast<Stored<To>*>(target)[i] = rounded.value;
        errors[i] = rounded.error;
        flags[i] = (rounded.clamped ? kClamped : 0) | (rounded.flushed ? kFlushed : 0);
    }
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

template <class Real>
void joinPairs(Real* errors, std::uint32_t* flags, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
        errors[i] = std::max(errors[2 * i], errors[2 * i + 1]);
        flags[i] = flags[2 * i] | flags[2 * i + 1];
    }
}

template <class Real>
void tally(const Real* errors, const std::uint32_t* flags, std::size_t count, std::uint64_t first,
           LossReport& report) {
    // Errors are never negative or NaN, so their bits sort as they do, and an integer maximum vectorises.
    using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
    Bits largest = 0;
    std::uint32_t changed = 0;
    std::uint32_t clamped = 0;
    std::uint32_t flushed = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const auto bits = bitCast<Bits>(errors[i]);
        largest = std::max(largest, bits);
        changed += bits != 0 ? 1 : 0;
        clamped += flags[i] & kClamped;
        flushed += flags[i] / kFlushed;
    }
    LossReport block{changed, clamped, flushed, bitCast<Real>(largest)};
    if (block.largestError > report.largestError) {
        block.worst = first + (std::find(errors, errors + count, bitCast<Real>(largest)) - errors);
    }
    if (clamped != 0 && report.clamped == 0) {
        block.firstClamped = first;
        while ((flags[block.firstClamped - first] & kClamped) == 0) ++block.firstClamped;
    }
    report.merge(block);
}

template <class Wide>
void convertThrough(const Recipe& recipe, const std::byte* source, std::byte* target, std::size_t count,
                    LossReport* report) {
    const WidenStep<Wide> widenStep = findWidenStep<Wide>(recipe.from);
    const RoundStep<Wide> roundStep = findRoundStep<Wide>(recipe.to);
    const std::size_t fromParts = recipe.fromComplex ? 2 : 1;
    const std::size_t toParts = recipe.toComplex ? 2 : 1;
    const std::size_t fromBytes = fromParts * byteSize(recipe.from);
    const std::size_t toBytes = toParts * byteSize(recipe.to);
    Block<Wide> block;
    for (std::size_t first = 0; first < count; first += kBlock) {
        const std::size_t size = std::min(kBlock, count - first);
        widenStep(source + first * fromBytes, block.values.data(), size * fromParts);
        if (recipe.rearranges()) rearrange(recipe, block.values.data(), static_cast<int>(size));
        roundStep(block.values.data(), target + first * toBytes, block.errors.data(), block.flags.data(),
                  size * toParts, recipe.overflowToInfinity);
        if (report == nullptr) continue;
        if (recipe.toComplex) joinPairs(block.errors.data(), block.flags.data(), size);
        tally(block.errors.data(), block.flags.data(), size, first, *report);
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

void convertRun(const Recipe& recipe, const std::byte* source, std::byte* target, std::size_t count,
                LossReport* report) {
    HWY_DYNAMIC_DISPATCH(convertAdjacent)(recipe, source, target, count, report);
}

} // namespace h5prism::ops::conversion
#endif
