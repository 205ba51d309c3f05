#include "engine/ops/contract/simd.hpp"

#include "engine/ops/contract/arithmetic.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/contract/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::contract::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Calls `loop(term)`, where term(i) is a[i] * b[i]. The common strides become constants, so that the
/// compiler vectorises the loop.
template <class T, class Loop>
HWY_INLINE void withTerms(const Run& first, const Run& second, const Loop& loop) {
    const bool swap = second.data != nullptr && first.stride == 0;
    const Run left = swap ? second : first;
    const Run right = swap ? first : second;
    const auto at = [](const Run& run, std::int64_t offset) HWY_ATTR {
        const T value = static_cast<const T*>(run.data)[offset];
        if constexpr (kIsComplex<T>) return T{value.re, value.im * (run.conjugate ? -1 : 1)};
        else return value;
    };
    if (right.data == nullptr) {
        if (left.stride == 1) return loop([=](std::int64_t i) HWY_ATTR { return at(left, i); });
        return loop([=](std::int64_t i) HWY_ATTR { return at(left, i * left.stride); });
    }
    if (left.stride == 1 && right.stride == 0) {
        return loop([=, factor = at(right, 0)](std::int64_t i) HWY_ATTR { return at(left, i) * factor; });
    }
    if (left.stride == 1 && right.stride == 1) {
        return loop([=](std::int64_t i) HWY_ATTR { return at(left, i) * at(right, i); });
    }
    loop([=](std::int64_t i) HWY_ATTR { return at(left, i * left.stride) * at(right, i * right.stride); });
}

void addProducts(DType dtype, const Run& a, const Run& b, std::size_t count, void* sums) {
    visitProductType(dtype, [&]<class T>(TypeTag<T>) HWY_ATTR {
        withTerms<T>(a, b, [count, sums](const auto& term) HWY_ATTR {
            T* HWY_RESTRICT const to = static_cast<T*>(sums);
            for (std::int64_t i = 0; i < static_cast<std::int64_t>(count); ++i) to[i] += term(i);
        });
    });
}

void addDotProduct(DType dtype, const Run& a, const Run& b, std::size_t count, void* sum) {
    visitProductType(dtype, [&]<class T>(TypeTag<T>) HWY_ATTR {
        withTerms<T>(a, b, [end = static_cast<std::int64_t>(count), sum](const auto& term) HWY_ATTR {
            constexpr std::int64_t kLanes = 64 / sizeof(T);
            T lanes[kLanes] = {};
            std::int64_t i = 0;
            for (; i + kLanes <= end; i += kLanes) {
#pragma GCC unroll 16
                for (std::int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(i + lane);
            }
            T total{};
            for (; i < end; ++i) total += term(i);
            for (const T& lane : lanes) total += lane;
            *static_cast<T*>(sum) += total;
        });
    });
}

/// The sums of kRowMultiple rows times `Vectors` vectors, kept in registers.
template <class T, std::size_t Vectors>
HWY_INLINE void multiplyBlock(const TileProduct& tile, std::size_t firstRow, std::size_t firstColumn) {
    constexpr std::size_t kRows = TileProduct::kRowMultiple;
    const hn::CappedTag<T, 64 / sizeof(T)> tag;
    const std::size_t lanes = hn::Lanes(tag);
    const T* a[kRows];
    hn::Vec<decltype(tag)> sums[kRows * Vectors];
#pragma GCC unroll 4
    for (std::size_t row = 0; row < kRows; ++row)
        a[row] = static_cast<const T*>(tile.a) + tile.rows[firstRow + row];
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::Zero(tag);
    const T* b = static_cast<const T*>(tile.b) + firstColumn;
    for (const std::int64_t k : tile.depth) {
#pragma GCC unroll 12
        for (std::size_t i = 0; i < kRows * Vectors; ++i) {
            sums[i] =
                hn::MulAdd(hn::Set(tag, a[i / Vectors][k]), hn::Load(tag, b + i % Vectors * lanes), sums[i]);
        }
        b += tile.pitch;
    }
    T* const corner = static_cast<T*>(tile.sums) + firstRow * tile.pitch + firstColumn;
    const std::size_t pitch = tile.pitch;
    const bool accumulate = tile.accumulate;
#pragma GCC unroll 12
    for (std::size_t i = 0; i < kRows * Vectors; ++i) {
        T* const to = corner + i / Vectors * pitch + i % Vectors * lanes;
        hn::Store(accumulate ? hn::Add(sums[i], hn::Load(tag, to)) : sums[i], tag, to);
    }
}

template <class T>
void multiplyTileOf(const TileProduct& tile) {
    const std::size_t lanes = hn::Lanes(hn::CappedTag<T, 64 / sizeof(T)>());
    const std::size_t blocks = tile.rows.size() / TileProduct::kRowMultiple * ((tile.pitch / lanes + 2) / 3);
    // The prefetches are spread over the blocks, as only a few can be under way at once.
    const std::size_t shares[2] = {tile.prefetches[0].offsetBytes.size() / blocks + 1,
                                   tile.prefetches[1].offsetBytes.size() / blocks + 1};
    std::size_t block = 0;
    for (std::size_t column = 0; column < tile.pitch; column += 3 * lanes) {
        const std::size_t vectors = (tile.pitch - column) / lanes;
        for (std::size_t row = 0; row < tile.rows.size(); row += TileProduct::kRowMultiple, ++block) {
            for (std::size_t i = 0; i < 2; ++i) {
                const auto& [origin, offsets] = tile.prefetches[i];
                const std::size_t end = std::min(offsets.size(), (block + 1) * shares[i]);
                for (std::size_t line = block * shares[i]; line < end; ++line)
                    __builtin_prefetch(origin + offsets[line], 0, 2);
            }
            if (vectors >= 3) multiplyBlock<T, 3>(tile, row, column);
            else if (vectors == 2) multiplyBlock<T, 2>(tile, row, column);
            else multiplyBlock<T, 1>(tile, row, column);
        }
    }
}

void multiplyTile(DType realType, const TileProduct& tile) {
    if (realType == DType::Float32) multiplyTileOf<float>(tile);
    else multiplyTileOf<double>(tile);
}

std::size_t vectorBytes() { return hn::Lanes(hn::CappedTag<double, 8>()) * sizeof(double); }

} // namespace h5prism::ops::contract::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops::contract {

HWY_EXPORT(addProducts);
HWY_EXPORT(addDotProduct);
HWY_EXPORT(multiplyTile);
HWY_EXPORT(vectorBytes);

void addProducts(DType dtype, const Run& a, const Run& b, std::size_t count, void* sums) {
    HWY_DYNAMIC_DISPATCH(addProducts)(dtype, a, b, count, sums);
}

void addDotProduct(DType dtype, const Run& a, const Run& b, std::size_t count, void* sum) {
    HWY_DYNAMIC_DISPATCH(addDotProduct)(dtype, a, b, count, sum);
}

void multiplyTile(DType realType, const TileProduct& tile) {
    HWY_DYNAMIC_DISPATCH(multiplyTile)(realType, tile);
}

std::size_t vectorBytes() { return HWY_DYNAMIC_DISPATCH(vectorBytes)(); }

} // namespace h5prism::ops::contract
#endif
