#pragma once

#include "engine/ops/elementwise/interpreter.hpp"
#include "engine/ops/elementwise/program.hpp"

namespace h5prism::ops::elementwise {

/// A program as a GPU runs it. Immutable, and usable from any thread.
class GpuProgram {
public:
    /// The program must outlive it.
    explicit GpuProgram(const Program& program);

    /// False if it holds more values at once than shared memory has room for, or needs integers that the
    /// GPU lacks.
    [[nodiscard]] bool canRun() const;

    /// Does what Program::Runner does, for tensors on the stream's GPU, and waits for that. The result may be
    /// one of the inputs.
    void run(std::span<const ConstTensor> inputs, const Tensor& result, device::Stream& stream) const;

private:
    /// Where an instruction's tensor comes from.
    struct Access {
        std::size_t instruction = 0;
        /// Of the inputs. It is empty for the result.
        std::optional<std::size_t> input;
        bool isImaginary = false;
    };

    const Program& program_;
    /// Those of the program, and then one that stores each part of the result.
    std::vector<GpuInstruction> instructions_;
    std::vector<Access> accesses_;
    std::uint32_t threads_ = kMostThreads;
    std::uint64_t bytesPerThread_ = 0;
};

} // namespace h5prism::ops::elementwise
