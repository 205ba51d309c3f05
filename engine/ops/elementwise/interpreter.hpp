#pragma once

// The one kernel that runs every program on a GPU, and its arguments as plain data.

#include "engine/ops/elementwise/kernels.hpp"

namespace h5prism::device {
class Stream;
}

namespace h5prism::ops::elementwise {

/// A launch goes through this many loops. The host steps through any others.
inline constexpr int kGpuLoops = 4;
inline constexpr int kValuesPerThread = 4;
inline constexpr std::uint32_t kMostThreads = 256;
inline constexpr std::uint32_t kNoFailure = UINT32_MAX;

struct GpuInstruction {
    /// All that most instructions need, which a thread gets in one load.
    struct alignas(16) Head {
        Op op = Op::Load;
        Lane from = Lane::Int32;
        Lane to = Lane::Int32;
        /// Of a tensor's parts, or the small float of a Narrow.
        DType dtype = DType::Float32;
        /// With Op::Load: the slot's values go to the tensor instead.
        bool stores = false;
        std::uint16_t slot = 0;
        std::uint16_t operands[3]{};
    };

    Head head;
    /// Of a constant: the bytes that its lane holds it in.
    Int128 value = 0;
    /// Of a tensor. The strides count parts, and the innermost loop comes first.
    void* data = nullptr;
    std::int64_t strides[kGpuLoops]{};
};

struct Interpretation {
    /// These two are on the GPU. `failure` gets the number of the first Unless that fails.
    const GpuInstruction* instructions = nullptr;
    std::uint32_t* failure = nullptr;
    std::uint32_t instructionCount = 0;
    /// The innermost first. Their product is below 2^31.
    std::uint32_t extents[kGpuLoops]{};
    std::uint32_t threads = 0;
    /// The room of one value in a slot, and of all slots of a block.
    std::uint32_t cellBytes = 0;
    std::uint32_t sharedBytes = 0;
};

void launchInterpreter(const Interpretation& work, device::Stream& stream);

/// True only with CUDA, because HIP cannot divide or convert 128-bit integers.
[[nodiscard]] bool gpuHas128BitIntegers();

} // namespace h5prism::ops::elementwise
