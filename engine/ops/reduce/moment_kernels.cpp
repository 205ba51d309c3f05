// The loops are plain C++, which Highway compiles once for each instruction set.

#include "engine/ops/reduce/moment_kernels.hpp"

#include "engine/core/missing.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/reduce/moment_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::HWY_NAMESPACE {
namespace {

// A cell's first block is measured from its first value, and each later one from the mean so far. A short
// block bounds what is lost if that first value lies far from the others.
constexpr std::int64_t kBlockRows = 64;
constexpr std::int64_t kBlockLength = 1024;

template <bool HasGaps, class T>
HWY_INLINE bool isPresent(T value) {
    if constexpr (HasGaps) return !isMissing(value);
    else return true;
}

/// Adds `Rows` rows to the sums of each column.
template <int Rows, bool HasGaps, class T>
HWY_INLINE void addColumns(const T* HWY_RESTRICT values, std::int64_t step, std::int64_t width,
                           const double* HWY_RESTRICT means, double* HWY_RESTRICT counts,
                           double* HWY_RESTRICT sums, double* HWY_RESTRICT squares) {
    for (std::int64_t i = 0; i < width; ++i) {
        double count = 0;
        double sum = 0;
        double square = 0;
#pragma GCC unroll 4
        for (int row = 0; row < Rows; ++row) {
            const T value = values[row * step + i];
            const double whole = static_cast<double>(value) - means[i];
            const double distance = isPresent<HasGaps>(value) ? whole : 0;
            count += isPresent<HasGaps>(value) ? 1 : 0;
            sum += distance;
            square += distance * distance;
        }
        if constexpr (HasGaps) counts[i] += count;
        sums[i] += sum;
        squares[i] += square;
    }
}

/// Integers near those of the first row add up exactly in 32 bits, twice as many at once as in doubles.
/// Returns false, and sets nothing, if some lie too far off.
HWY_INLINE bool sumNearIntegers(const std::uint16_t* HWY_RESTRICT values, Loop rows, std::int64_t width,
                                const double* HWY_RESTRICT means, double* HWY_RESTRICT sums,
                                double* HWY_RESTRICT squares) {
    constexpr std::uint32_t kFarSquare = 1U << 26; // A block of smaller ones cannot overflow.
    alignas(64) std::uint32_t near[kBlockLength];
    alignas(64) std::uint32_t nearSquares[kBlockLength];
    std::fill_n(near, width, 0);
    std::fill_n(nearSquares, width, 0);
    std::uint32_t bits = 0;
    for (std::int64_t row = 0; row < rows.extent; row += 4) {
        // The first row adds nothing, and so stands in for those past the end.
        const std::uint16_t* four[4];
        for (std::int64_t k = 0; k < 4; ++k)
            four[k] = values + (row + k < rows.extent ? row + k : 0) * rows.in;
        for (std::int64_t i = 0; i < width; ++i) {
#pragma GCC unroll 4
            for (const std::uint16_t* const other : four) {
                const std::uint32_t distance = std::uint32_t{other[i]} - values[i];
                near[i] += distance;
                nearSquares[i] += distance * distance;
                bits |= distance * distance;
            }
        }
    }
    if (bits >= kFarSquare) return false;
    for (std::int64_t i = 0; i < width; ++i) {
        const double offset = values[i] - means[i];
        const double sum = static_cast<std::int32_t>(near[i]);
        sums[i] = sum + static_cast<double>(rows.extent) * offset;
        squares[i] = nearSquares[i] + offset * (sum + sums[i]);
    }
    return true;
}

template <bool HasGaps, class T>
void addBlockAcross(const T* values, Loop rows, std::int64_t width, bool centres, Moments::Columns moments) {
    alignas(64) double counts[kBlockLength];
    alignas(64) double sums[kBlockLength];
    alignas(64) double squares[kBlockLength];
    double* HWY_RESTRICT const means = moments.mean;
    std::int64_t unstarted = 0;
    for (std::int64_t i = 0; i < width; ++i) {
        counts[i] = HasGaps ? 0 : static_cast<double>(rows.extent);
        sums[i] = squares[i] = 0;
        unstarted += moments.count[i] == 0 ? 1 : 0;
    }
    for (std::int64_t row = 0; centres && unstarted != 0 && row < (HasGaps ? rows.extent : 1); ++row) {
        for (std::int64_t i = 0; i < width; ++i) {
            const T value = values[row * rows.in + i];
            const double first = moments.count[i] == 0 ? static_cast<double>(value) : means[i];
            means[i] = isPresent<HasGaps>(value) ? first : means[i];
        }
    }
    std::int64_t row = 0;
    if constexpr (std::is_same_v<T, std::uint16_t>) {
        if (sumNearIntegers(values, rows, width, means, sums, squares)) row = rows.extent;
    }
    for (; row + 4 <= rows.extent; row += 4)
        addColumns<4, HasGaps>(values + row * rows.in, rows.in, width, means, counts, sums, squares);
    for (; row < rows.extent; ++row)
        addColumns<1, HasGaps>(values + row * rows.in, rows.in, width, means, counts, sums, squares);
    if (!centres) std::fill_n(sums, width, 0);
    for (std::int64_t i = 0; i < width; ++i) {
        Moment moment{moments.count[i], means[i], moments.squares[i]};
        moment.add(counts[i], sums[i], squares[i]);
        moments.count[i] = moment.count;
        means[i] = moment.mean;
        moments.squares[i] = moment.squares;
    }
}

template <bool HasGaps, class T>
HWY_INLINE void addBlockAlong(const T* values, std::int64_t length, bool centres, Moment& moment) {
    constexpr std::int64_t kLanes = 16;
    if (centres && moment.count == 0) {
        std::int64_t first = 0;
        while (first < length && !isPresent<HasGaps>(values[first])) ++first;
        if (first < length) moment.mean = values[first];
    }
    double count = 0;
    double sum = 0;
    double square = 0;
    std::int64_t at = 0;
    if (length >= 4 * kLanes) {
        double means[kLanes];
        double counts[kLanes] = {};
        double sums[kLanes] = {};
        double squares[kLanes] = {};
        std::fill_n(means, kLanes, moment.mean);
        for (; at + 4 * kLanes <= length; at += 4 * kLanes)
            addColumns<4, HasGaps>(values + at, kLanes, kLanes, means, counts, sums, squares);
        for (std::int64_t lane = 0; lane < kLanes; ++lane) {
            count += counts[lane];
            sum += sums[lane];
            square += squares[lane];
        }
    }
    for (; at < length; ++at) addColumns<1, HasGaps>(values + at, 0, 1, &moment.mean, &count, &sum, &square);
    moment.add(HasGaps ? count : static_cast<double>(length), centres ? sum : 0, square);
}

template <bool HasGaps, class T>
void addRowsOf(const TermRows& terms, Moments::Columns moments) {
    const auto* const values = static_cast<const T*>(terms.values);
    const Loop rows = terms.rows;
    for (std::int64_t row = 0; row < rows.extent; row += terms.alongRows ? 1 : kBlockRows) {
        for (std::int64_t at = 0; at < terms.length; at += kBlockLength) {
            const T* const block = values + row * rows.in + at;
            const std::int64_t length = std::min(kBlockLength, terms.length - at);
            if (terms.alongRows) {
                Moment moment = moments.get(row * rows.out);
                addBlockAlong<HasGaps>(block, length, terms.centres, moment);
                moments.set(row * rows.out, moment);
            } else {
                addBlockAcross<HasGaps>(block, {std::min(kBlockRows, rows.extent - row), rows.in}, length,
                                        terms.centres, moments.from(at));
            }
        }
    }
}

template <class Float>
NanCounts countNansOf(const Float* values, std::uint64_t count) {
    NanCounts nans;
    for (std::uint64_t at = 0; at < count; at += kBlockLength) {
        const std::uint64_t end = std::min<std::uint64_t>(count, at + kBlockLength);
        unsigned all = 0;
        unsigned missing = 0;
        for (std::uint64_t i = at; i < end; ++i) {
            all += std::isnan(values[i]) ? 1 : 0;
            missing += isMissing(values[i]) ? 1 : 0;
        }
        nans.all += all;
        nans.missing += missing;
    }
    return nans;
}

} // namespace

void addRows(const TermRows& terms, Moments::Columns moments) {
    if (terms.dtype == DType::UInt16) return addRowsOf<false, std::uint16_t>(terms, moments);
    if (terms.dtype == DType::Float32)
        return (terms.hasGaps ? addRowsOf<true, float> : addRowsOf<false, float>)(terms, moments);
    (terms.hasGaps ? addRowsOf<true, double> : addRowsOf<false, double>)(terms, moments);
}

NanCounts nansIn(const void* values, DType dtype, std::uint64_t count) {
    return dtype == DType::Float32 ? countNansOf(static_cast<const float*>(values), count)
                                   : countNansOf(static_cast<const double*>(values), count);
}

} // namespace h5prism::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops {
namespace {

HWY_EXPORT(addRows);
HWY_EXPORT(nansIn);

} // namespace

void addTermRows(const TermRows& terms, Moments::Columns moments) {
    HWY_DYNAMIC_DISPATCH(addRows)(terms, moments);
}

NanCounts countNans(const void* values, DType dtype, std::uint64_t count) {
    return HWY_DYNAMIC_DISPATCH(nansIn)(values, dtype, count);
}

} // namespace h5prism::ops
#endif
