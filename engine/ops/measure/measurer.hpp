#pragma once

#include "engine/core/parallel.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/scratch.hpp"
#include "engine/ops/plan.hpp"

namespace h5prism::ops {

/// Runs operations whose result is one small record, such as Summarization and Comparison, and
/// waits for it. It keeps its stream and workspace between them; give each thread its own.
class Measurer {
public:
    /// The context must outlive it.
    explicit Measurer(const Context& context) : context_(context), stream_(context.device()) {}

    [[nodiscard]] const device::Stream& stream() const { return stream_; }

    /// Sets `operands.result` itself.
    template <class Operation>
    [[nodiscard]] typename Operation::State run(const Operation& operation,
                                                typename Operation::Operands operands) {
        typename Operation::State result;
        const Device device = context_.device();
        const auto plan = context_.plan(operation);
        const std::uint64_t resultBytes = roundUp(sizeof result, 256);
        growTo(memory_, resultBytes + plan->workspaceBytes(), stream_);
        operands.result = reinterpret_cast<typename Operation::Result*>(memory_.data());
        plan->execute(operands, {memory_.data() + resultBytes, plan->workspaceBytes()}, stream_);
        device::copyBytes(&result, Device::cpu(), memory_.data(), device, sizeof result, stream_);
        stream_.synchronize();
        return result;
    }

private:
    const Context& context_;
    device::Stream stream_;
    device::Memory memory_;
};

/// A Measurer for each worker of a parallel loop, made when it is first asked for.
class Measurers {
public:
    explicit Measurers(Device device) : context_(Context::shared(device)), measurers_(availableThreads()) {}

    [[nodiscard]] Measurer& operator[](unsigned worker) {
        std::optional<Measurer>& measurer = measurers_.at(worker);
        return measurer ? *measurer : measurer.emplace(context_);
    }

private:
    const Context& context_;
    std::vector<std::optional<Measurer>> measurers_;
};

} // namespace h5prism::ops
