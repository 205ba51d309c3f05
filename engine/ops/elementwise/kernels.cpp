// The loops are plain C++, which Highway compiles once for each instruction set.

#include "engine/ops/elementwise/kernels.hpp"

#include "engine/ops/elementwise/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/elementwise/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::elementwise::HWY_NAMESPACE {

/// Logarithms, sines and cosines have quicker rules for usual numbers. True if all the numbers are such.
template <Op Which, class T>
HWY_INLINE bool tryUsual(T* HWY_RESTRICT results, const T* HWY_RESTRICT values, std::size_t count) {
    using Bits = typename FloatLayout<T>::Bits;
    constexpr bool kIsLogarithm = Which == Op::Log || Which == Op::Log10;
    const Bits least = kIsLogarithm ? bitCast<Bits>(std::numeric_limits<T>::min()) : 0;
    const auto end = bitCast<Bits>(kIsLogarithm ? kInfinite<T> : static_cast<T>(kLargestPlainAngle));
    Bits farthest = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const T x = values[i];
        if constexpr (Which == Op::Log) results[i] = logarithmOfNormal(x);
        else if constexpr (Which == Op::Log10) results[i] = toBaseTen(logarithmOfNormal(x));
        else results[i] = static_cast<T>(sineAfter(x, Which == Op::Cos ? 1 : 0));
        const Bits distance = bitCast<Bits>(kIsLogarithm ? x : std::fabs(x)) - least;
        farthest = distance > farthest ? distance : farthest;
    }
    return farthest < end - least;
}

template <Op Which, class T, class Result = T>
HWY_FLATTEN void loop(void* HWY_RESTRICT result, const void* HWY_RESTRICT a, const void* HWY_RESTRICT b,
                      const void* HWY_RESTRICT c, std::size_t count) {
    const auto* const first = static_cast<const T*>(a);
    const auto* const second = static_cast<const T*>(b);
    auto* const results = static_cast<Result*>(result);
    if constexpr (Which >= Op::Log && Which <= Op::Cos) {
        if (tryUsual<Which>(results, first, count)) return;
    }
    for (std::size_t i = 0; i < count; ++i) {
        const T x = first[i];
        if constexpr (Which == Op::Convert) {
            results[i] = convert<Result>(x);
        } else if constexpr (Which == Op::Interleave) {
            results[2 * i] = x;
            results[2 * i + 1] = second[i];
        } else if constexpr (Which == Op::Select) {
            const T other = second[i];
            results[i] = static_cast<const Truth*>(c)[i] != 0 ? x : other;
        } else if constexpr (Which == Op::Sin || Which == Op::Cos) {
            if (!(std::fabs(x) < kLargestPlainAngle)) results[i] = ofOne<Which>(x);
        } else if constexpr (takesOneOperand(Which)) {
            results[i] = ofOne<Which>(x);
        } else {
            results[i] = ofTwo<Which>(x, second[i]);
        }
    }
}

template <class Small>
void narrowLoop(void* result, const void* a, const void* /*b*/, const void* /*c*/, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
        static_cast<float*>(result)[i] = narrowed<Small>(static_cast<const double*>(a)[i]);
}

Kernel findKernel(Op op, Lane from, Lane to, DType narrow) {
    Kernel found = nullptr;
    if (op == Op::Narrow) {
        visitRealType(narrow, [&]<class T>(TypeTag<T>) {
            if constexpr (kIsSmallFloat<T>) found = &narrowLoop<T>;
        });
        return found;
    }
    visitRule(op, from, to, [&]<Op Which, class T, class Result>(Rule<Which, T, Result>) {
        found = &loop<Which, T, Result>;
    });
    return found;
}

/// The usual strides, of real, repeated and complex numbers, get loops of their own, which vectorise.
template <class To, class From, bool Loads>
HWY_FLATTEN void move(void* HWY_RESTRICT to, const void* HWY_RESTRICT from, std::int64_t stride,
                      std::size_t count) {
    auto* const targets = static_cast<To*>(to);
    const auto* const values = static_cast<const From*>(from);
    const auto end = static_cast<std::int64_t>(count);
    if (stride == 1) {
        for (std::int64_t i = 0; i < end; ++i) targets[i] = moved<To>(values[i]);
    } else if (Loads && stride == 0) {
        for (std::int64_t i = 0; i < end; ++i) targets[i] = moved<To>(values[0]);
    } else if (Loads && stride == 2) {
        for (std::int64_t i = 0; i < end; ++i) targets[i] = moved<To>(values[2 * i]);
    } else {
        for (std::int64_t i = 0; i < end; ++i)
            targets[Loads ? i : i * stride] = moved<To>(values[Loads ? i * stride : i]);
    }
}

Mover findMover(DType dtype, bool loads) {
    Mover found = nullptr;
    visitRealType(dtype, [&]<class T>(TypeTag<T>) {
        found = loads ? &move<InLane<T>, T, true> : &move<T, InLane<T>, false>;
    });
    return found;
}

} // namespace h5prism::ops::elementwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops::elementwise {
namespace {

HWY_EXPORT(findKernel);
HWY_EXPORT(findMover);

} // namespace

Lane laneOf(DType dtype) {
    if (!isInteger(dtype)) return dtype == DType::Float64 ? Lane::Float64 : Lane::Float32;
    if (dtype == DType::UInt64) return Lane::Int128;
    return dtype == DType::Int64 || dtype == DType::UInt32 ? Lane::Int64 : Lane::Int32;
}

Kernel kernelFor(Op op, Lane from, Lane to, DType narrow) {
    return HWY_DYNAMIC_DISPATCH(findKernel)(op, from, to, narrow);
}

Mover loaderFor(DType dtype) { return HWY_DYNAMIC_DISPATCH(findMover)(dtype, true); }

Mover storerFor(DType dtype) { return HWY_DYNAMIC_DISPATCH(findMover)(dtype, false); }

} // namespace h5prism::ops::elementwise
#endif
