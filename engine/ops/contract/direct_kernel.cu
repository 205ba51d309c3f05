#include "engine/ops/contract/direct_kernel.hpp"
#include "engine/ops/contract/kernel_parts.cuh"

namespace h5prism::ops::contract {
namespace {

constexpr int kStepsAtOnce = 64;

/// In one instruction, which the compiler would split into several that hold more registers.
template <class T>
__device__ __forceinline__ const T* advanced(const T* pointer, std::int32_t elements) {
#if defined(__CUDA_ARCH__)
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(pointer) : "r"(elements), "n"(sizeof(T)));
    return pointer;
#else
    return pointer + elements;
#endif
}

template <class T>
__device__ __forceinline__ T loadOperand(const T* element) {
#if defined(__CUDA_ARCH__)
    using Bits =
        std::conditional_t<sizeof(T) == 4, float, std::conditional_t<sizeof(T) == 8, float2, float4>>;
    const Bits bits = __ldg(reinterpret_cast<const Bits*>(element));
    return reinterpret_cast<const T&>(bits);
#else
    return loadAligned<T>(element);
#endif
}

/// A thread's place in the box.
struct ThreadPlace {
    std::int32_t offset[3] = {};
    EdgeBits edges = 0;
    /// Along each of the launch's first three axes, in the last box.
    int lastTurns[DirectLaunch::kFirstOther] = {};
    std::uint32_t keptLane = 0;
    std::uint32_t summedLane = 0;

    __device__ explicit ThreadPlace(const DirectLaunch& launch) {
#pragma unroll
        for (int i = 0; i < DirectLaunch::kFirstOther; ++i) {
            const ThreadAxis& axis = launch.axes[i];
            lastTurns[i] = axis.lanes.quotient(axis.lastCount + axis.lanes.value - 1 - follow(axis));
        }
        H5PRISM_NO_UNROLL
        for (std::uint32_t i = DirectLaunch::kFirstOther; i < launch.axisCount; ++i) follow(launch.axes[i]);
    }

    __device__ std::uint32_t follow(const ThreadAxis& axis) {
        std::uint32_t rest = axis.threadsBelow.quotient(threadIdx.x);
        const std::uint32_t lane = axis.lanes.takeDigit(rest);
        if (lane >= axis.lastCount) edges |= axis.edge;
        if (axis.summed) summedLane = summedLane * axis.lanes.value + lane;
        else keptLane = keptLane * axis.lanes.value + lane;
#pragma unroll
        for (int role = 0; role < 3; ++role)
            offset[role] += static_cast<std::int32_t>(lane) * axis.stride[role];
        return lane;
    }

    __device__ int turns(const DirectLaunch& launch, int axis, EdgeBits stepEdges) const {
        return (stepEdges & launch.axes[axis].edge) != 0 ? lastTurns[axis] : launch.axes[axis].turns;
    }
};

__device__ __forceinline__ std::int32_t turnStride(const ThreadAxis& axis, Role role) {
    return axis.turns > 1 ? static_cast<std::int32_t>(axis.lanes.value) * axis.stride[role] : 0;
}

template <Patch Shape>
constexpr int kPatchRows = Shape == Patch::Single ? 1 : kResultsPerMode;
template <Patch Shape>
constexpr int kPatchColumns = Shape == Patch::Square ? kResultsPerMode : 1;

template <class T, Patch Shape>
struct Sums {
    T values[kPatchColumns<Shape>][kPatchRows<Shape>] = {};
};

/// Where a thread reads an operand: one element for each row or column of its patch.
template <class T, int Count>
struct Reader {
    const T* at;
    std::int32_t offsets[Count];
    std::int32_t stride;
    bool conjugate;

    /// Results past the edge repeat the first.
    __device__ Reader(const DirectLaunch& launch, Role role, const void* tensor, const Step& step,
                      const ThreadPlace& place, int axis)
        : at(advanced(reinterpret_cast<const T*>(static_cast<const char*>(tensor) + step.offsetBytes[role]),
                      place.offset[role])),
          stride(turnStride(launch.axes[DirectLaunch::kLoop], role)),
          conjugate(launch.conjugate[role]) {
        const int results = place.turns(launch, axis, step.edges);
#pragma unroll
        for (int i = 0; i < Count; ++i)
            offsets[i] = i > 0 && i < results ? i * turnStride(launch.axes[axis], role) : 0;
    }

    __device__ void read(T (&values)[Count], bool exists) {
#pragma unroll
        for (int i = 0; i < Count; ++i)
            values[i] = exists ? conjugateIf(conjugate, loadOperand(advanced(at, offsets[i]))) : T{};
        at = advanced(at, stride);
    }
};

template <bool Unary, class T, Patch Shape, int Count>
__device__ __forceinline__ void addTurns(Sums<T, Shape>& sums, Reader<T, Count>& a, Reader<T, Count>& b,
                                         int turns) {
    constexpr int kTurns = turnsAtOnce(Shape, sizeof(T));
    T left[kTurns][Count];
    T right[kTurns][Count];
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
        a.read(left[turn], turn == 0 || turn < turns);
        if constexpr (!Unary) b.read(right[turn], turn == 0 || turn < turns);
    }
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
#pragma unroll
        for (int i = 0; i < Count * kPatchColumns<Shape>; ++i) {
            const int row = i % Count;
            const int column = i / Count;
            if constexpr (Unary) sums.values[column][row] += left[turn][row];
            else
                multiplyAdd(sums.values[column][row], left[turn][row],
                            right[turn][Shape == Patch::Square ? column : row]);
        }
    }
}

/// Leaves the sum over the block's summed lanes in the first of them.
template <class T, int Count>
__device__ __forceinline__ void addAcrossLanes(std::uint32_t lanes, const ThreadPlace& place,
                                               T (&values)[Count]) {
    __shared__ T partial[Count][kMaxDirectThreads];
    const std::uint32_t lane = place.summedLane;
    const std::uint32_t slot = place.keptLane * lanes + lane;
    while (lanes > 1) {
        const std::uint32_t half = (lanes + 1) / 2;
        if (lane >= half && lane < lanes) {
#pragma unroll
            for (int i = 0; i < Count; ++i) partial[i][slot] = values[i];
        }
        __syncthreads();
        if (lane + half < lanes) {
#pragma unroll
            for (int i = 0; i < Count; ++i) values[i] += partial[i][slot + half];
        }
        lanes = half;
    }
    __syncthreads();
}

template <class T, Patch Shape>
__device__ __forceinline__ void storeResults(const DirectLaunch& launch, const ProductOperands& operands,
                                             const Step& step, const ThreadPlace& place,
                                             Sums<T, Shape>& sums) {
    if (launch.summedLanes > 1) {
#pragma unroll
        for (auto& column : sums.values) addAcrossLanes(launch.summedLanes, place, column);
    }
    if (place.summedLane != 0 || (place.edges & step.edges) != 0) return;
    const int rows = place.turns(launch, DirectLaunch::kPatchRows, step.edges);
    const int columns = place.turns(launch, DirectLaunch::kPatchColumns, step.edges);
    const auto storeAll = [&](const auto& complete) {
#pragma unroll
        for (int i = 0; i < kPatchRows<Shape> * kPatchColumns<Shape>; ++i) {
            const int row = i % kPatchRows<Shape>;
            const int column = i / kPatchRows<Shape>;
            if ((row > 0 && row >= rows) || (column > 0 && column >= columns)) continue;
            const std::int32_t offset = place.offset[kD] +
                                        row * turnStride(launch.axes[DirectLaunch::kPatchRows], kD) +
                                        column * turnStride(launch.axes[DirectLaunch::kPatchColumns], kD);
            const std::int64_t at = step.offsetBytes[kD] + offset * std::int64_t{sizeof(T)};
            storeAligned(static_cast<char*>(operands.d) + at, complete(sums.values[column][row], at));
        }
    };
    if (isPlain(operands)) storeAll([](T sum, std::int64_t) { return sum; });
    else storeAll([&](T sum, std::int64_t at) { return finish(sum, operands, at); });
}

/// Without this bound the compiler saves registers by holding loads back.
template <class T, Patch Shape>
constexpr int kLeastBlocks = (Shape == Patch::Square ? 2
                              : Shape == Patch::Line ? 3
                                                     : 4) -
                             (sizeof(T) == 16 ? 1 : 0);

template <class T, Patch Shape, bool Unary>
__global__ void __launch_bounds__(kMaxDirectThreads, (kLeastBlocks<T, Shape>))
    multiplyDirectly(const H5PRISM_GRID_CONSTANT DirectLaunch launch, const ProductOperands operands) {
    constexpr int kTurns = turnsAtOnce(Shape, sizeof(T));
    __shared__ Step steps[kStepsAtOnce];
    const std::uint32_t stepCount = launch.walk.stepCount(blockIdx.x, gridDim.x);
    const ThreadPlace place(launch);
    Sums<T, Shape> total;

    H5PRISM_NO_UNROLL
    for (std::uint32_t number = 0; number < stepCount; ++number) {
        if (number % kStepsAtOnce == 0) {
            __syncthreads();
            H5PRISM_NO_UNROLL
            for (std::uint32_t i = threadIdx.x; i < kStepsAtOnce && number + i < stepCount; i += blockDim.x) {
                steps[i] = launch.walk.step(blockIdx.x, gridDim.x, number + i);
            }
            __syncthreads();
        }
        const Step& step = steps[number % kStepsAtOnce];
        if (step.exists && (place.edges & step.edges) == 0) {
            Reader<T, kPatchRows<Shape>> a(launch, kA, operands.a, step, place, DirectLaunch::kPatchRows);
            Reader<T, kPatchRows<Shape>> b(launch, kB, operands.b, step, place,
                                           Shape == Patch::Square ? DirectLaunch::kPatchColumns
                                                                  : DirectLaunch::kPatchRows);
            // Each step is summed apart, which keeps the error of a long sum small.
            Sums<T, Shape> sums;
            int turns = place.turns(launch, DirectLaunch::kLoop, step.edges);
            H5PRISM_NO_UNROLL
            for (; turns >= kTurns; turns -= kTurns) addTurns<Unary>(sums, a, b, kTurns);
            if (turns > 0) addTurns<Unary>(sums, a, b, turns);
#pragma unroll
            for (int i = 0; i < kPatchRows<Shape> * kPatchColumns<Shape>; ++i) {
                total.values[i / kPatchRows<Shape>][i % kPatchRows<Shape>] +=
                    sums.values[i / kPatchRows<Shape>][i % kPatchRows<Shape>];
            }
        }
        if (!step.endsItem) continue;
        storeResults(launch, operands, step, place, total);
        total = {};
    }
}

template <class T>
auto kernelFor(Patch patch, bool unary) {
    if (patch == Patch::Square) return &multiplyDirectly<T, Patch::Square, false>;
    if (patch == Patch::Line) {
        return unary ? &multiplyDirectly<T, Patch::Line, true> : &multiplyDirectly<T, Patch::Line, false>;
    }
    return unary ? &multiplyDirectly<T, Patch::Single, true> : &multiplyDirectly<T, Patch::Single, false>;
}

} // namespace

int directRegistersPerThread(DType dtype, Patch patch, bool unary, Device gpu) {
    return visitProductType(
        dtype, [&]<class T>(TypeTag<T>) { return registersPerThread(kernelFor<T>(patch, unary), gpu); });
}

void launchDirect(DType dtype, const DirectLaunch& launch, const ProductOperands& operands,
                  device::Stream& stream) {
    visitProductType(dtype, [&]<class T>(TypeTag<T>) {
        device::launch({stream, launch.blocks, launch.threads},
                       kernelFor<T>(launch.patch, operands.b == nullptr), launch, operands);
    });
}

} // namespace h5prism::ops::contract
