#pragma once

// Moves tiles between tensors and shared memory. Few instructions an element matter more than anything
// else here, so all that does not depend on the step is looked up in tables.

#include "engine/ops/contract/kernel_parts.cuh"
#include "engine/ops/contract/tiled_kernel.hpp"

namespace h5prism::ops::contract {

/// Fills shared memory with zeros instead, unless `exists`.
template <class Values>
__device__ __forceinline__ void startCopy(char* shared, std::uint32_t offset, const void* global,
                                          bool exists) {
#if __CUDA_ARCH__ >= 800
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared)) + offset;
    if constexpr (sizeof(Values) == 16) {
        asm volatile(
            "{.reg .pred p; setp.eq.u32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p;}" ::"r"(to),
            "l"(global), "r"(unsigned{exists}));
    } else {
        asm volatile(
            "{.reg .pred p; setp.eq.u32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], %3, p;}" ::"r"(to),
            "l"(global), "r"(unsigned{exists}), "n"(sizeof(Values)));
    }
#else
    Values values{};
    if (exists) values = *static_cast<const Values*>(global);
    *reinterpret_cast<Values*>(shared + offset) = values;
#endif
}

__device__ __forceinline__ void awaitCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// One thread's share of a TileCopy.
template <class T>
class TileMover {
public:
    /// The block must synchronise before it moves a tile.
    __device__ TileMover(const TileCopy& copy, char* shared) {
        Line* const table = reinterpret_cast<Line*>(shared + copy.tableStart);
        H5PRISM_NO_UNROLL
        for (std::uint32_t i = threadIdx.x; i < copy.linesAtOnce.value * copy.linesPerThread;
             i += blockDim.x) {
            const Place place = copy.lines(i);
            std::uint32_t turn = i;
            const std::uint32_t row = copy.linesAtOnce.takeDigit(turn);
            const std::uint32_t bytes = i < copy.lineCount ? place.position * copy.pitchBytes : 0;
            table[row * copy.linesPerThread + turn] = {place.offset,
                                                       bytes << kEdgeBitCount | place.edges | kSpareEdge};
        }
        std::uint32_t first = threadIdx.x;
        place_ = copy.run(copy.lanes.takeDigit(first) * copy.width);
        table_ = copy.tableStart + first * copy.linesPerThread * sizeof(Line);
        lines_ = first < copy.linesAtOnce.value
                     ? copy.linesAtOnce.quotient(copy.lineCount + copy.linesAtOnce.value - 1 - first)
                     : 0;
    }

    __device__ void load(std::uint32_t width, const char* origin, EdgeBits edges, const char* shared,
                         char* tile) const {
        const T* const from = settled(reinterpret_cast<const T*>(origin) + place_.offset);
        char* const to = tile + place_.position * sizeof(T);
        const EdgeBits outside = (place_.edges & edges) != 0 ? kSpareEdge : edges;
        withWidth(width, [&]<class Values>(TypeTag<Values>) {
            forEachTurn(shared, [&](const Turn& turn, int left) {
#pragma unroll
                for (int i = 0; i < kLinesPerTurn; ++i) {
                    const Line line = turn.elements[i];
                    if (i < left)
                        startCopy<Values>(to, line.bytes(), from + line.offset, (line.packed & outside) == 0);
                }
            });
        });
    }

    __device__ void store(const TiledLaunch& launch, const ProductOperands& operands, const Step& step,
                          const char* shared, const char* tile) const {
        const EdgeBits edges = step.edges;
        if ((place_.edges & edges) != 0) return;
        const std::int64_t start = step.offsetBytes[kD] + place_.offset * std::int64_t{sizeof(T)};
        T* const to = settled(reinterpret_cast<T*>(static_cast<char*>(operands.d) + start));
        withWidth(launch.copies[kD].width, [&]<class Values>(TypeTag<Values>) {
            const char* from[Values::kCount];
#pragma unroll
            for (int i = 0; i < Values::kCount; ++i) {
                from[i] =
                    tile + skewed(place_.position + i * launch.resultStep, launch.resultSkew) * sizeof(T);
            }
            const auto gather = [&](Line line) {
                Values values;
#pragma unroll
                for (int i = 0; i < Values::kCount; ++i)
                    values.elements[i] = loadAligned<T>(from[i] + line.bytes());
                return values;
            };
            const auto storeAll = [&](const auto& read) {
                forEachTurn(shared, [&](const Turn& turn, int /*left*/) {
                    Values values[kLinesPerTurn];
#pragma unroll
                    for (int i = 0; i < kLinesPerTurn; ++i) values[i] = read(turn.elements[i]);
#pragma unroll
                    for (int i = 0; i < kLinesPerTurn; ++i) {
                        const Line line = turn.elements[i];
                        if ((line.packed & edges) == 0)
                            *reinterpret_cast<Values*>(to + line.offset) = values[i];
                    }
                });
            };
            if (!isPlain(operands)) {
                H5PRISM_NO_UNROLL
                for (int i = 0; i < lines_; ++i) {
                    const Line line = reinterpret_cast<const Line*>(shared + table_)[i];
                    if ((line.packed & edges) != 0) continue;
                    Values values = gather(line);
#pragma unroll
                    for (int j = 0; j < Values::kCount; ++j) {
                        values.elements[j] = finish(values.elements[j], operands,
                                                    start + (line.offset + j) * std::int64_t{sizeof(T)});
                    }
                    *reinterpret_cast<Values*>(to + line.offset) = values;
                }
            } else if (Values::kCount > 1 && launch.resultStep == 1) {
                storeAll([&](Line line) { return *reinterpret_cast<const Values*>(from[0] + line.bytes()); });
            } else {
                storeAll(gather);
            }
        });
    }

private:
    struct Line {
        std::int32_t offset;
        std::uint32_t packed; ///< The start in shared memory, above the edges.

        __device__ std::uint32_t bytes() const { return packed >> kEdgeBitCount; }
    };
    using Turn = Vector<Line, kLinesPerTurn>;

    template <class Body>
    __device__ __forceinline__ static void withWidth(std::uint32_t width, const Body& body) {
        if constexpr (sizeof(T) == 4) {
            if (width == 4) return body(TypeTag<Vector<T, 4>>{});
        }
        if constexpr (sizeof(T) <= 8) {
            if (width == 2) return body(TypeTag<Vector<T, 2>>{});
        }
        body(TypeTag<Vector<T, 1>>{});
    }

    template <class Body>
    __device__ __forceinline__ void forEachTurn(const char* shared, const Body& body) const {
        const Turn* turn = reinterpret_cast<const Turn*>(shared + table_);
        H5PRISM_NO_UNROLL
        for (int left = lines_; left > 0; left -= kLinesPerTurn) body(Turn(*turn++), left);
    }

    Place place_;
    std::uint32_t table_;
    int lines_;
};

} // namespace h5prism::ops::contract
