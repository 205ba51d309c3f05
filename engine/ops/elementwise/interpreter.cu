// A thread takes a few values through all instructions. What lies between them stays in shared memory, where
// each thread has cells of its own, so no thread waits for another.

#include "engine/core/shape.hpp"
#include "engine/device/kernel.cuh"
#include "engine/ops/elementwise/dispatch.hpp"
#include "engine/ops/elementwise/interpreter.hpp"

#include <bit>

namespace h5prism::ops::elementwise {
namespace {

constexpr bool kHas128BitIntegers = H5PRISM_GPU_PICK(true, false, false);

/// Divides numbers below 2^31 by a multiplication.
struct Divisor {
    std::uint32_t value;
    std::uint32_t reciprocal;
    std::uint32_t shift;

    static Divisor of(std::uint32_t value) {
        const auto shift = static_cast<std::uint32_t>(std::bit_width(value - 1));
        return {value, static_cast<std::uint32_t>((((std::uint64_t{1} << shift) - value) << 32) / value + 1),
                shift};
    }
    __device__ std::uint32_t divide(std::uint32_t number) const {
        return (__umulhi(number, reciprocal) + number) >> shift;
    }
};

struct Arguments {
    Interpretation work;
    Divisor loops[kGpuLoops - 1];
    std::uint32_t count;
};

/// One thread's cells.
struct Slots {
    char* first;
    std::uint32_t step;

    template <class T>
    __device__ T& at(unsigned slot, int value) const {
        return *reinterpret_cast<T*>(first + (slot * kValuesPerThread + value) * step);
    }
};

struct Apply {
    const Slots& slots;
    const GpuInstruction::Head& head;

    template <Op Which, class T, class Result>
    __device__ Result valueOf(int i) const {
        const T x = slots.at<T>(head.operands[0], i);
        if constexpr (Which == Op::Convert) return convert<Result>(x);
        else if constexpr (Which == Op::Select)
            return slots.at<Truth>(head.operands[2], i) != 0 ? x : slots.at<T>(head.operands[1], i);
        else if constexpr (takesOneOperand(Which)) return ofOne<Which>(x);
        else return ofTwo<Which>(x, slots.at<T>(head.operands[1], i));
    }

    template <Op Which, class T, class Result>
    __device__ void operator()(Rule<Which, T, Result> /*rule*/) const {
        constexpr bool kIsWide = sizeof(T) == sizeof(Int128) || sizeof(Result) == sizeof(Int128);
        constexpr bool kIsLong = kIsWide || (Which >= Op::FloorDivide && Which <= Op::Power) ||
                                 Which == Op::Atan2 || (Which >= Op::Sin && Which <= Op::Cosh);
        if constexpr (Which == Op::Interleave || (kIsWide && !kHas128BitIntegers)) {
            return;
        } else if constexpr (kIsLong) {
#pragma unroll 1
            for (int i = 0; i < kValuesPerThread; ++i)
                slots.at<Result>(head.slot, i) = valueOf<Which, T, Result>(i);
        } else {
            // All are computed before one is stored, so that their steps can overlap.
            Result results[kValuesPerThread];
#pragma unroll
            for (int i = 0; i < kValuesPerThread; ++i) results[i] = valueOf<Which, T, Result>(i);
#pragma unroll
            for (int i = 0; i < kValuesPerThread; ++i) slots.at<Result>(head.slot, i) = results[i];
        }
    }
};

struct Narrow {
    const Slots& slots;
    const GpuInstruction::Head& head;

    template <class T>
    __device__ void operator()(TypeTag<T> /*tag*/) const {
        if constexpr (kIsSmallFloat<T>) {
#pragma unroll 1
            for (int i = 0; i < kValuesPerThread; ++i)
                slots.at<float>(head.slot, i) = narrowed<T>(slots.at<double>(head.operands[0], i));
        }
    }
};

struct Move {
    const Slots& slots;
    const GpuInstruction::Head& head;
    void* data;
    const std::int64_t (&offsets)[kValuesPerThread];
    /// How many of the thread's values lie within the tensor.
    int inside;

    template <class T>
    __device__ void operator()(TypeTag<T> /*tag*/) const {
        T* const numbers = static_cast<T*>(data);
        if (head.stores) {
#pragma unroll
            for (int i = 0; i < kValuesPerThread; ++i) {
                if (i < inside) numbers[offsets[i]] = moved<T>(slots.at<InLane<T>>(head.slot, i));
            }
            return;
        }
        T loaded[kValuesPerThread];
#pragma unroll
        for (int i = 0; i < kValuesPerThread; ++i) loaded[i] = numbers[offsets[i]];
#pragma unroll
        for (int i = 0; i < kValuesPerThread; ++i)
            slots.at<InLane<T>>(head.slot, i) = moved<InLane<T>>(loaded[i]);
    }
};

template <class Bits>
__device__ void fill(const Slots& slots, unsigned slot, Int128 value) {
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) slots.at<Bits>(slot, i) = static_cast<Bits>(value);
}

__global__ void __launch_bounds__(kMostThreads, 3) interpret(const Arguments arguments) {
    extern __shared__ __attribute__((aligned(16))) char cells[];
    const Interpretation& work = arguments.work;
    const Slots slots{cells + threadIdx.x * work.cellBytes, blockDim.x * work.cellBytes};

    // A thread's values past the end repeat its first one, so that they fail no check that it does not.
    const std::uint32_t first = blockIdx.x * blockDim.x * kValuesPerThread + threadIdx.x;
    if (first >= arguments.count) return;
    std::uint32_t at[kValuesPerThread][kGpuLoops];
    int inside = 0;
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) {
        std::uint32_t index = first + i * blockDim.x;
        if (index < arguments.count) ++inside;
        else index = first;
#pragma unroll
        for (int loop = 0; loop + 1 < kGpuLoops; ++loop) {
            const std::uint32_t outer = arguments.loops[loop].divide(index);
            at[i][loop] = index - outer * arguments.loops[loop].value;
            index = outer;
        }
        at[i][kGpuLoops - 1] = index;
    }
    const bool hasOuterLoops = work.extents[2] * work.extents[3] > 1;

    for (std::uint32_t number = 0; number < work.instructionCount; ++number) {
        const GpuInstruction& instruction = work.instructions[number];
        const auto head = bitCast<GpuInstruction::Head>(*reinterpret_cast<const uint4*>(&instruction.head));
        if (head.op == Op::Load) {
            std::int64_t offsets[kValuesPerThread];
#pragma unroll
            for (int i = 0; i < kValuesPerThread; ++i)
                offsets[i] = at[i][0] * instruction.strides[0] + at[i][1] * instruction.strides[1];
            if (hasOuterLoops) {
#pragma unroll
                for (int i = 0; i < kValuesPerThread; ++i)
                    offsets[i] += at[i][2] * instruction.strides[2] + at[i][3] * instruction.strides[3];
            }
            visitRealType(head.dtype, Move{slots, head, instruction.data, offsets, inside});
        } else if (head.op == Op::Constant) {
            if (laneBytes(head.to) == 4) fill<std::uint32_t>(slots, head.slot, instruction.value);
            else if (laneBytes(head.to) == 8) fill<std::uint64_t>(slots, head.slot, instruction.value);
            else fill<Int128>(slots, head.slot, instruction.value);
        } else if (head.op == Op::Narrow) {
            visitRealType(head.dtype, Narrow{slots, head});
        } else {
            for (int i = 0; head.op == Op::Unless && i < inside; ++i) {
                if (slots.at<Truth>(head.operands[1], i) != 0) atomicMin(work.failure, number);
            }
            visitRule(head.op == Op::Unless ? Op::Convert : head.op, head.from, head.to, Apply{slots, head});
        }
    }
}

} // namespace

void launchInterpreter(const Interpretation& work, device::Stream& stream) {
    Arguments arguments{work, {}, work.extents[kGpuLoops - 1]};
    for (int loop = 0; loop + 1 < kGpuLoops; ++loop) {
        arguments.loops[loop] = Divisor::of(work.extents[loop]);
        arguments.count *= work.extents[loop];
    }
    const auto blocks = static_cast<unsigned>(divideUp(arguments.count, work.threads * kValuesPerThread));
    device::launch({stream, blocks, work.threads, work.sharedBytes}, interpret, arguments);
}

bool gpuHas128BitIntegers() { return kHas128BitIntegers; }

} // namespace h5prism::ops::elementwise
