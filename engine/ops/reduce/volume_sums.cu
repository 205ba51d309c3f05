// Three sums in one pass. A block walks through planes with a tile of rows and columns, the next
// plane on its way to registers and the one after it to the L2 cache. Sums over planes stay in
// registers; sums over the tile's rows and columns meet in shared memory, several planes at a time.
// Nothing is atomic, so every run gives the same bits.

#include "engine/device/kernel.cuh"
#include "engine/ops/reduce/kernels.hpp"

namespace h5prism::ops {
namespace {

constexpr int kPlanes = 0;
constexpr int kRows = 1;
constexpr int kColumns = 2;
constexpr int kThreadRows = VolumeSums::kRowsPerThread;

template <class T>
using Accumulator = std::conditional_t<!std::is_integral_v<T> || sizeof(T) == 4, double,
                                       std::conditional_t<sizeof(T) == 8, Int128, std::int32_t>>;

struct Pointers {
    void* sums[3];
};

template <class T>
__device__ __forceinline__ Accumulator<T> widen(T value, bool skipNan) {
    if constexpr (std::is_integral_v<T>) {
        return value;
    } else if constexpr (kIsSmallFloat<T>) {
#ifdef __CUDA_ARCH__
        if constexpr (std::is_same_v<T, Float16>) {
            float wider;
            asm("cvt.f32.f16 %0, %1;" : "=f"(wider) : "h"(value.bits));
            return widen(wider, skipNan);
        } else
#endif
            return widen(value.toFloat(), skipNan);
    } else {
        return skipNan && value != value ? T{0} : value;
    }
}

__device__ __forceinline__ void prefetchToL2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Where one block works, and how its threads are laid over its tile.
template <class T, bool VectorLoads>
class Tile {
public:
    static constexpr int kWidth = columnsPerThread(sizeof(T), std::is_integral_v<T>);
    using Sum = Accumulator<T>;
    struct alignas(VectorLoads ? kWidth * sizeof(T) : alignof(T)) Row {
        T values[kWidth];
    };

    __device__ Tile(const VolumeSums& plan, const Pointers& pointers)
        : plan_(plan),
          pointers_(pointers),
          xShift_(plan.threadShifts[kColumns]),
          yShift_(plan.threadShifts[kRows]) {
        unsigned rest = blockIdx.x;
#pragma unroll
        for (int axis = kColumns; axis >= kPlanes; --axis) {
            block_[axis] = rest % static_cast<unsigned>(plan.blocks[axis]);
            rest /= static_cast<unsigned>(plan.blocks[axis]);
        }
        firstPlane = block_[kPlanes] * plan.planesPerBlock;
        endPlane = firstPlane + plan.planesPerBlock < plan.extents[kPlanes] ? firstPlane + plan.planesPerBlock
                                                                            : plan.extents[kPlanes];
    }

    __device__ int x(int thread) const { return thread & ((1 << xShift_) - 1); }
    __device__ int y(int thread) const { return (thread >> xShift_) & ((1 << yShift_) - 1); }
    __device__ int z(int thread) const { return thread >> (xShift_ + yShift_); }
    __device__ std::int64_t row(int y, int index) const {
        return ((std::int64_t{block_[kRows]} * kThreadRows + index) << yShift_) + y;
    }
    /// Without vector loads, neighbouring threads read neighbouring pairs of columns.
    __device__ int columnInTile(int x, int index) const {
        return VectorLoads ? x * kWidth + index : (((index >> 1) << xShift_) + x) * 2 + (index & 1);
    }
    __device__ std::int64_t column(int x, int index) const {
        return (std::int64_t{block_[kColumns]} * kWidth << xShift_) + columnInTile(x, index);
    }
    __device__ std::int64_t columnOffset(std::int64_t column, std::int64_t stride) const {
        return plan_.pairs ? (column >> 1) * stride + (column & 1) : column * stride;
    }

    /// `shared` holds each thread's sums of its rows, a part at a time. A later step of the batch
    /// counts as further threads, in further planes.
    __device__ void storeSumsOverColumns(const Sum* shared, std::int64_t plane) const {
        const int threadsShift = kFoldThreadsShift + plan_.batchShift;
        const int termsShift = xShift_ < kTermsShift ? xShift_ : kTermsShift;
        const int teamShift = xShift_ - termsShift;
        const std::int64_t* const strides = plan_.sums[kColumns].strides;
        const std::int64_t corner =
            plane * strides[kPlanes] + row(0, 0) * strides[kRows] + block_[kColumns] * strides[kColumns];
        const int planes = atMost(endPlane - plane);
        const int rows = atMost(plan_.extents[kRows] - row(0, 0));
#pragma unroll 2
        for (int slot = threadIdx.x; slot < sharedRowSums(plan_) >> termsShift; slot += kFoldThreads) {
            const int first = slot << termsShift;
            // Neighbours start at different terms, and so in different banks.
            const Sum sum = sumOfTeam(sumOfTerms(termsShift,
                                                 [&](int term, int terms) {
                                                     return shared[first + ((term + slot) & (terms - 1))];
                                                 }),
                                      teamShift);
            const int thread = first & ((1 << threadsShift) - 1);
            const int index = first >> threadsShift;
            const int inTile = ((plan_.pairs ? index >> 1 : index) << yShift_) + y(thread);
            if (x(thread) == 0 && z(thread) < planes && inTile < rows) {
                store(kColumns,
                      corner + z(thread) * strides[kPlanes] + inTile * strides[kRows] +
                          (plan_.pairs ? index & 1 : 0),
                      sum);
            }
        }
    }

    /// `shared` holds each thread's sums of its columns.
    __device__ void storeSumsOverRows(const Sum* shared, std::int64_t plane) const {
        const int termsShift = yShift_ < kTermsShift ? yShift_ : kTermsShift;
        const int teamShift = yShift_ - termsShift;
        const std::int64_t* const strides = plan_.sums[kRows].strides;
        const std::int64_t corner = plane * strides[kPlanes] + block_[kRows] * strides[kRows] +
                                    columnOffset(column(0, 0), strides[kColumns]);
        const int planes = atMost(endPlane - plane);
        const int columns = atMost(plan_.extents[kColumns] - column(0, 0));
#pragma unroll 2
        for (int slot = threadIdx.x; slot < (kWidth * kFoldThreads << plan_.batchShift) >> termsShift;
             slot += kFoldThreads) {
            const unsigned line = slot >> teamShift;
            const int member = slot & ((1 << teamShift) - 1);
            const int lineX = x(line / kWidth);
            const int lineZ = (line / kWidth) >> xShift_;
            const Sum* const first = shared + line % kWidth * sharedColumnPitch(plan_) +
                                     (((lineZ << yShift_) + member) << xShift_) + lineX;
            const Sum sum = sumOfTeam(
                sumOfTerms(termsShift, [&](int term, int) { return first[term << (xShift_ + teamShift)]; }),
                teamShift);
            const int inTile = columnInTile(lineX, line % kWidth);
            if (member == 0 && lineZ < planes && inTile < columns)
                store(kRows, corner + lineZ * strides[kPlanes] + columnOffset(inTile, strides[kColumns]),
                      sum);
        }
    }

    /// `shared` holds one row of each thread's sums. Going through it makes the writes adjacent.
    __device__ void storeSumsOverPlanes(const Sum* shared, int rowIndex) const {
        const std::int64_t* const strides = plan_.sums[kPlanes].strides;
#pragma unroll 2
        for (int slot = threadIdx.x; slot < kWidth * kFoldThreads; slot += kFoldThreads) {
            const int thread = slot / kWidth;
            const std::int64_t atRow = row(y(thread), rowIndex);
            const std::int64_t atColumn = column(x(thread), slot % kWidth);
            if (atRow >= plan_.extents[kRows] || atColumn >= plan_.extents[kColumns]) continue;
            const std::int64_t partial =
                (std::int64_t{block_[kPlanes]} << plan_.threadShifts[kPlanes]) + z(thread);
            store(kPlanes,
                  partial * strides[kPlanes] + atRow * strides[kRows] +
                      columnOffset(atColumn, strides[kColumns]),
                  shared[slot % kWidth * sharedColumnPitch(plan_) + thread]);
        }
    }

    std::int64_t firstPlane;
    std::int64_t endPlane;

private:
    static constexpr int kTermsShift =
        4; // A thread adds up to 16 terms of a line; a team shares a longer one.

    __device__ static int atMost(std::int64_t count) {
        return static_cast<int>(count < 1 << 30 ? count : 1 << 30);
    }

    /// Unrolled for each count, so that all terms are loaded at once.
    template <int Terms = 1 << kTermsShift, class Term>
    __device__ __forceinline__ static Sum sumOfTerms(int termsShift, const Term& term) {
        if constexpr (Terms > 1) {
            if (1 << termsShift < Terms) return sumOfTerms<Terms / 2>(termsShift, term);
            Sum even = term(0, Terms);
            Sum odd = term(1, Terms);
#pragma unroll
            for (int i = 2; i < Terms; i += 2) {
                even += term(i, Terms);
                odd += term(i + 1, Terms);
            }
            return even + odd;
        } else {
            return term(0, 1);
        }
    }

    __device__ static Sum sumOfTeam(Sum sum, int teamShift) {
        for (int distance = (1 << teamShift) / 2; distance > 0; distance /= 2)
            sum += device::shuffleXor(sum, distance);
        return sum;
    }

    __device__ __forceinline__ void store(int axis, std::int64_t offset, Sum sum) const {
        void* const sums = pointers_.sums[axis];
        if constexpr (!std::is_same_v<Sum, Int128>) {
            if (plan_.sums[axis].store == VolumeSums::Store::Integer) {
                static_cast<std::int64_t*>(sums)[offset] = static_cast<std::int64_t>(sum);
                return;
            }
            if (plan_.sums[axis].store == VolumeSums::Store::Double) {
                static_cast<double*>(sums)[offset] = sum;
                return;
            }
        }
        static_cast<Sum*>(sums)[offset] = sum;
    }

    const VolumeSums& plan_;
    const Pointers& pointers_;
    int xShift_;
    int yShift_;
    unsigned block_[3];
};

template <class T, bool VectorLoads>
__global__ void __launch_bounds__(kFoldThreads, 2)
    sumVolume(const VolumeSums plan, const T* values, const Pointers pointers) {
    using Layout = Tile<T, VectorLoads>;
    using Sum = typename Layout::Sum;
    using Row = typename Layout::Row;
    constexpr int kWidth = Layout::kWidth;
    extern __shared__ __attribute__((aligned(16))) unsigned char shared[];
    Sum* const rowSums = reinterpret_cast<Sum*>(shared);
    Sum* const columnSums = rowSums + sharedRowSums(plan);
    const int columnPitch = sharedColumnPitch(plan);

    const Layout tile(plan, pointers);
    const int thread = static_cast<int>(threadIdx.x);
    int rows = 0;
    int columns = 0;
#pragma unroll
    for (int r = 0; r < kThreadRows; ++r) rows += tile.row(tile.y(thread), r) < plan.extents[kRows] ? 1 : 0;
#pragma unroll
    for (int c = 0; c < kWidth; ++c)
        columns += tile.column(tile.x(thread), c) < plan.extents[kColumns] ? 1 : 0;
    if (columns == 0) rows = 0;

    const std::int64_t rowStep = plan.strides[kRows] * (1 << plan.threadShifts[kRows]);
    const std::int64_t oddStep = tile.columnOffset(1, plan.strides[kColumns]);
    const std::int64_t pairStep = tile.columnOffset(2 << plan.threadShifts[kColumns], plan.strides[kColumns]);
    const T* const corner = values + tile.row(tile.y(thread), 0) * plan.strides[kRows] +
                            tile.columnOffset(tile.column(tile.x(thread), 0), plan.strides[kColumns]);
    Row next[kThreadRows];
    const auto fetch = [&](std::int64_t plane) {
        const int present = plane < tile.endPlane ? rows : 0;
        const T* source = corner + plane * plan.strides[kPlanes];
#pragma unroll
        for (int r = 0; r < kThreadRows; ++r, source += rowStep) {
            if constexpr (VectorLoads) {
                using Words = std::conditional_t<sizeof(Row) == 16, uint4, uint2>;
                next[r] = bitCast<Row>(r < present ? *reinterpret_cast<const Words*>(source) : Words{});
            } else {
#pragma unroll
                for (int c = 0; c < kWidth; ++c)
                    next[r].values[c] =
                        r < present && c < columns ? source[(c >> 1) * pairStep + (c & 1) * oddStep] : T{};
            }
        }
    };

    const auto prefetch = [&](std::int64_t plane) {
        const int present = plane < tile.endPlane ? rows : 0;
        const T* source = corner + plane * plan.strides[kPlanes];
#pragma unroll
        for (int r = 0; r < kThreadRows; ++r, source += rowStep) {
#pragma unroll
            for (int c = 0; c < (VectorLoads ? 1 : kWidth); c += 2) {
                if (r < present && c < columns) prefetchToL2(source + (c >> 1) * pairStep);
            }
        }
    };

    const int planeStep = 1 << plan.threadShifts[kPlanes];
    const int batchThreads = kFoldThreads << plan.batchShift;
    Sum overPlanes[kThreadRows][kWidth] = {};
    std::int64_t plane = tile.firstPlane;
    fetch(plane + tile.z(thread));
    prefetch(plane + planeStep + tile.z(thread));
    while (plane < tile.endPlane) {
        const std::int64_t batchPlane = plane;
#pragma unroll 1
        for (int slot = thread; slot < batchThreads && plane < tile.endPlane;
             slot += kFoldThreads, plane += planeStep) {
            Row current[kThreadRows];
#pragma unroll
            for (int r = 0; r < kThreadRows; ++r) current[r] = next[r];
            fetch(plane + planeStep + tile.z(thread));
            prefetch(plane + 2 * planeStep + tile.z(thread));

            Sum overRows[kWidth];
#pragma unroll
            for (int r = 0; r < kThreadRows; ++r) {
                Sum overColumns[2];
#pragma unroll
                for (int c = 0; c < kWidth; ++c) {
                    const Sum value = widen(current[r].values[c], plan.skipNan);
                    overPlanes[r][c] += value;
                    overRows[c] = r == 0 ? value : overRows[c] + value;
                    overColumns[c & 1] = c < 2 ? value : overColumns[c & 1] + value;
                }
                if (plan.pairs) {
                    rowSums[2 * r * batchThreads + slot] = overColumns[0];
                    rowSums[(2 * r + 1) * batchThreads + slot] = overColumns[1];
                } else {
                    rowSums[r * batchThreads + slot] = overColumns[0] + overColumns[1];
                }
            }
#pragma unroll
            for (int c = 0; c < kWidth; ++c) columnSums[c * columnPitch + slot] = overRows[c];
        }
        __syncthreads();
        if (plan.sums[kColumns].store != VolumeSums::Store::Nothing)
            tile.storeSumsOverColumns(rowSums, batchPlane);
        if (plan.sums[kRows].store != VolumeSums::Store::Nothing)
            tile.storeSumsOverRows(columnSums, batchPlane);
        __syncthreads();
    }

    if (plan.sums[kPlanes].store == VolumeSums::Store::Nothing) return;
#pragma unroll
    for (int r = 0; r < kThreadRows; ++r) {
#pragma unroll
        for (int c = 0; c < kWidth; ++c) columnSums[c * columnPitch + thread] = overPlanes[r][c];
        __syncthreads();
        tile.storeSumsOverPlanes(columnSums, r);
        __syncthreads();
    }
}

template <class T>
void launchFor(const VolumeSums& plan, const void* values, const Pointers& pointers, device::Stream& stream) {
    // Decoding float8 takes longer than loading it, so its vector kernel would only cost build time.
    constexpr bool kWorthVectors = !kIsSmallFloat<T> || sizeof(T) > 1;
    const auto kernel = plan.vectorLoads ? sumVolume<T, kWorthVectors> : sumVolume<T, false>;
    const auto blocks =
        static_cast<unsigned>(plan.blocks[kPlanes] * plan.blocks[kRows] * plan.blocks[kColumns]);
    device::launch(
        {stream, blocks, kFoldThreads, sharedBytes(plan, Tile<T, false>::kWidth, sizeof(Accumulator<T>))},
        kernel, plan, static_cast<const T*>(values), pointers);
}

} // namespace

void launchVolumeSums(const VolumeSums& plan, const void* values, void* const (&sums)[3],
                      device::Stream& stream) {
    visitDType(plan.part, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        if constexpr (std::is_arithmetic_v<T> || kIsSmallFloat<T>)
            launchFor<T>(plan, values, {{sums[0], sums[1], sums[2]}}, stream);
    });
}

} // namespace h5prism::ops
