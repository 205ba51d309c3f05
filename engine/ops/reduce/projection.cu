// Three sums in one pass. A block walks through planes with a tile of rows and columns, the next
// plane already on its way. Sums over planes stay in registers; sums over the tile's rows and
// columns meet in shared memory. Nothing is atomic, so every run gives the same bits.

#include "engine/device/kernel.cuh"
#include "engine/ops/reduce/kernels.hpp"

namespace h5prism::ops {
namespace {

constexpr int kPlanes = 0;
constexpr int kRows = 1;
constexpr int kColumns = 2;
constexpr int kThreadRows = Projection::kRowsPerThread;
constexpr int kColumnPitch = kFoldThreads + 4; // Spreads a thread's columns over the banks.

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

/// Where one block works, and how its threads are laid over its tile.
template <class T, bool VectorLoads>
class Tile {
public:
    static constexpr int kWidth = columnsPerThread(sizeof(T));
    using Sum = Accumulator<T>;
    struct alignas(VectorLoads ? kWidth * sizeof(T) : alignof(T)) Row {
        T values[kWidth];
    };

    __device__ Tile(const Projection& plan, const Pointers& pointers)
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
    __device__ std::int64_t column(int x, int index) const {
        const int inTile =
            VectorLoads ? x * kWidth + index : (((index >> 1) << xShift_) + x) * 2 + (index & 1);
        return (std::int64_t{block_[kColumns]} * kWidth << xShift_) + inTile;
    }
    __device__ std::int64_t columnOffset(std::int64_t column, std::int64_t stride) const {
        return plan_.pairs ? (column >> 1) * stride + (column & 1) : column * stride;
    }

    /// `shared` holds each thread's sums of its rows, a part at a time.
    __device__ void storeSumsOverColumns(const Sum* shared, std::int64_t plane) const {
        const int parts = plan_.pairs ? 2 : 1;
        const int teamShift = xShift_ < 2 ? 0 : xShift_ > 7 ? 5 : xShift_ - 2;
        const int terms = 1 << (xShift_ - teamShift);
        for (int slot = threadIdx.x; slot < (kThreadRows * parts * kFoldThreads) >> (xShift_ - teamShift);
             slot += kFoldThreads) {
            const int line = slot >> teamShift;
            const int member = slot - (line << teamShift);
            const Sum* const first = shared + (line << xShift_) + member;
            Sum sum = 0;
            // Lines start at different terms, and so in different banks.
            for (int term = 0; term < terms; ++term) sum += first[((term + line) & (terms - 1)) << teamShift];
            sum = sumOfTeam(sum, teamShift);
            const int thread = (line << xShift_) & (kFoldThreads - 1);
            const int index = (line << xShift_) >> kFoldThreadsShift;
            const std::int64_t at = row(y(thread), plan_.pairs ? index >> 1 : index);
            if (member == 0 && plane + z(thread) < endPlane && at < plan_.extents[kRows]) {
                const std::int64_t* const strides = plan_.sums[kColumns].strides;
                store(kColumns,
                      (plane + z(thread)) * strides[kPlanes] + at * strides[kRows] +
                          block_[kColumns] * strides[kColumns] + (index & (parts - 1)),
                      sum);
            }
        }
    }

    /// `shared` holds each thread's sums of its columns.
    __device__ void storeSumsOverRows(const Sum* shared, std::int64_t plane) const {
        const int teamShift = yShift_ <= 4 ? 0 : yShift_ - 3;
        for (int slot = threadIdx.x; slot < (kWidth * kFoldThreads) >> (yShift_ - teamShift);
             slot += kFoldThreads) {
            const int line = slot >> teamShift;
            const int member = slot - (line << teamShift);
            const int index = line % kWidth;
            const int lineX = x(line / kWidth);
            const int lineZ = (line / kWidth) >> xShift_;
            const Sum* const first = shared + index * kColumnPitch + (lineZ << (xShift_ + yShift_)) + lineX;
            Sum sum = 0;
#pragma unroll 4
            for (int term = member; term < 1 << yShift_; term += 1 << teamShift)
                sum += first[term << xShift_];
            sum = sumOfTeam(sum, teamShift);
            const std::int64_t at = column(lineX, index);
            if (member == 0 && plane + lineZ < endPlane && at < plan_.extents[kColumns]) {
                const std::int64_t* const strides = plan_.sums[kRows].strides;
                store(kRows,
                      (plane + lineZ) * strides[kPlanes] + block_[kRows] * strides[kRows] +
                          columnOffset(at, strides[kColumns]),
                      sum);
            }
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
                  shared[slot % kWidth * kColumnPitch + thread]);
        }
    }

    std::int64_t firstPlane;
    std::int64_t endPlane;

private:
    __device__ static Sum sumOfTeam(Sum sum, int teamShift) {
        for (int distance = (1 << teamShift) / 2; distance > 0; distance /= 2)
            sum += device::shuffleXor(sum, distance);
        return sum;
    }

    __device__ __forceinline__ void store(int axis, std::int64_t offset, Sum sum) const {
        void* const sums = pointers_.sums[axis];
        if constexpr (!std::is_same_v<Sum, Int128>) {
            if (plan_.sums[axis].store == Projection::Store::Integer) {
                static_cast<std::int64_t*>(sums)[offset] = static_cast<std::int64_t>(sum);
                return;
            }
            if (plan_.sums[axis].store == Projection::Store::Double) {
                static_cast<double*>(sums)[offset] = sum;
                return;
            }
        }
        static_cast<Sum*>(sums)[offset] = sum;
    }

    const Projection& plan_;
    const Pointers& pointers_;
    int xShift_;
    int yShift_;
    unsigned block_[3];
};

template <class T, bool VectorLoads>
__global__ void __launch_bounds__(kFoldThreads, 2)
    project(const Projection plan, const T* values, const Pointers pointers) {
    using Layout = Tile<T, VectorLoads>;
    using Sum = typename Layout::Sum;
    using Row = typename Layout::Row;
    constexpr int kWidth = Layout::kWidth;
    __shared__ Sum rowSums[2 * kThreadRows * kFoldThreads];
    __shared__ Sum columnSums[kWidth * kColumnPitch];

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

    const int planeStep = 1 << plan.threadShifts[kPlanes];
    Sum overPlanes[kThreadRows][kWidth] = {};
    fetch(tile.firstPlane + tile.z(thread));
    for (std::int64_t plane = tile.firstPlane; plane < tile.endPlane; plane += planeStep) {
        Row current[kThreadRows];
#pragma unroll
        for (int r = 0; r < kThreadRows; ++r) current[r] = next[r];
        fetch(plane + planeStep + tile.z(thread));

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
                rowSums[2 * r * kFoldThreads + thread] = overColumns[0];
                rowSums[(2 * r + 1) * kFoldThreads + thread] = overColumns[1];
            } else {
                rowSums[r * kFoldThreads + thread] = overColumns[0] + overColumns[1];
            }
        }
#pragma unroll
        for (int c = 0; c < kWidth; ++c) columnSums[c * kColumnPitch + thread] = overRows[c];
        __syncthreads();
        if (plan.sums[kColumns].store != Projection::Store::Nothing)
            tile.storeSumsOverColumns(rowSums, plane);
        if (plan.sums[kRows].store != Projection::Store::Nothing) tile.storeSumsOverRows(columnSums, plane);
        __syncthreads();
    }

    if (plan.sums[kPlanes].store == Projection::Store::Nothing) return;
#pragma unroll
    for (int r = 0; r < kThreadRows; ++r) {
#pragma unroll
        for (int c = 0; c < kWidth; ++c) columnSums[c * kColumnPitch + thread] = overPlanes[r][c];
        __syncthreads();
        tile.storeSumsOverPlanes(columnSums, r);
        __syncthreads();
    }
}

template <class T>
void launchFor(const Projection& plan, const void* values, const Pointers& pointers, device::Stream& stream) {
    // Decoding float8 takes longer than loading it, so its vector kernel would only cost build time.
    constexpr bool kWorthVectors = !kIsSmallFloat<T> || sizeof(T) > 1;
    const auto kernel = plan.vectorLoads ? project<T, kWorthVectors> : project<T, false>;
    const auto blocks =
        static_cast<unsigned>(plan.blocks[kPlanes] * plan.blocks[kRows] * plan.blocks[kColumns]);
    device::launch({stream, blocks, kFoldThreads}, kernel, plan, static_cast<const T*>(values), pointers);
}

} // namespace

void launchProjection(const Projection& projection, const void* values, void* const (&sums)[3],
                      device::Stream& stream) {
    visitDType(projection.part, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        if constexpr (std::is_arithmetic_v<T> || kIsSmallFloat<T>)
            launchFor<T>(projection, values, {{sums[0], sums[1], sums[2]}}, stream);
    });
}

} // namespace h5prism::ops
