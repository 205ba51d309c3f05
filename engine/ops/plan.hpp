#pragma once

// Every operation takes the same steps: describe the tensors, describe the operation, plan, execute.
//
// An operation is a copyable description with:
//   struct Operands;                          the memory and the scalars of one execution
//   struct Addresses;                         the same with plain pointers, as its algorithms take them
//   Addresses addressesOf(const Operands&, Device) const;     checks the operands
//   std::string key() const;                  tells apart any two descriptions, tag included
//   double flops() const;
//   std::uint64_t movedBytes() const;         each operand once
//   std::vector<Algorithm<Addresses>> algorithms(const Context&) const;

#include "engine/core/device_id.hpp"
#include "engine/core/records/algorithm_preference.hpp"
#include "engine/ops/operand.hpp"

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

namespace h5prism::device {
class Memory;
class Stream;
} // namespace h5prism::device

namespace h5prism::ops {

/// Scratch memory on the plan's device, aligned to 256 bytes on a GPU and 64 on the host.
struct Workspace {
    void* data = nullptr;
    std::uint64_t bytes = 0;
};

using h5prism::WorkspacePreference;
using Preference = AlgorithmPreference;

struct AlgorithmCost {
    std::string name;
    std::uint64_t workspaceBytes = 0;
    double seconds = 0; ///< The model's estimate.
};

/// One way to run an operation. `run` is thread-safe, and on a GPU only queues work.
template <class Addresses>
struct Algorithm {
    AlgorithmCost cost;
    std::function<void(const Addresses&, Workspace, device::Stream&)> run;
};

/// Throws NotSupported, listing the names, if the preference names none of `offered`.
[[nodiscard]] std::size_t chooseAlgorithm(const std::vector<AlgorithmCost>& offered,
                                          const Preference& preference, std::uint64_t movedBytes);
/// Throws InvalidArgument unless the stream is of that device.
void requireStream(Device planned, const device::Stream& stream);
/// Throws InsufficientWorkspace.
void requireWorkspace(const AlgorithmCost& algorithm, Workspace workspace);
/// Throws InvalidArgument unless the memory lies on that device, or is empty.
[[nodiscard]] Workspace workspaceIn(const device::Memory& memory, Device planned);

template <class Operation>
class Plan;

/// A device and the plans made for it. Thread-safe.
class Context {
public:
    explicit Context(Device device, std::uint64_t cachedPlans = 256);
    ~Context();

    /// The context that the engine's own jobs use on that device.
    [[nodiscard]] static const Context& shared(Device device);

    [[nodiscard]] Device device() const { return device_; }

    /// The plan from the cache, made first if it is not there.
    template <class Operation>
    [[nodiscard]] std::shared_ptr<const Plan<Operation>> plan(const Operation& operation,
                                                              const Preference& preference = {}) const {
        const std::string key = typeid(Operation).name() +
                                std::to_string(static_cast<int>(preference.workspace)) +
                                preference.algorithm + '\n' + operation.key();
        if (auto cached = findPlan(key)) return std::static_pointer_cast<const Plan<Operation>>(cached);
        auto made = std::make_shared<const Plan<Operation>>(*this, operation, preference);
        keepPlan(key, made);
        return made;
    }

private:
    struct Cache;

    [[nodiscard]] std::shared_ptr<const void> findPlan(const std::string& key) const;
    void keepPlan(const std::string& key, std::shared_ptr<const void> plan) const;

    Device device_;
    std::unique_ptr<Cache> cache_;
};

/// An operation with its algorithm chosen. Several threads may execute one plan.
template <class Operation>
class Plan {
public:
    using Operands = typename Operation::Operands;

    Plan(const Context& context, const Operation& operation, const Preference& preference = {})
        : device_(context.device()), operation_(operation) {
        std::vector<Algorithm<Addresses>> offered = operation.algorithms(context);
        std::vector<AlgorithmCost> costs;
        costs.reserve(offered.size());
        for (const Algorithm<Addresses>& algorithm : offered) costs.push_back(algorithm.cost);
        algorithm_ = std::move(offered[chooseAlgorithm(costs, preference, operation.movedBytes())]);
    }

    [[nodiscard]] const std::string& algorithm() const { return algorithm_.cost.name; }
    [[nodiscard]] std::uint64_t workspaceBytes() const { return algorithm_.cost.workspaceBytes; }
    [[nodiscard]] double estimatedSeconds() const { return algorithm_.cost.seconds; }

    /// Operands and workspace must stay alive until the stream has finished. Throws TensorMismatch for an
    /// operand of another type, shape, layout or device than was planned.
    void execute(const Operands& operands, Workspace workspace, device::Stream& stream) const {
        requireStream(device_, stream);
        requireWorkspace(algorithm_.cost, workspace);
        algorithm_.run(operation_.addressesOf(operands, device_), workspace, stream);
    }
    /// A template, so that a braced list always means a Workspace.
    template <std::same_as<device::Memory> Memory>
    void execute(const Operands& operands, const Memory& workspace, device::Stream& stream) const {
        execute(operands, workspaceIn(workspace, device_), stream);
    }

private:
    using Addresses = typename Operation::Addresses;

    Device device_;
    Operation operation_;
    Algorithm<Addresses> algorithm_;
};

template <class Operation>
[[nodiscard]] std::uint64_t estimateWorkspace(const Context& context, const Operation& operation,
                                              const Preference& preference = {}) {
    return context.plan(operation, preference)->workspaceBytes();
}

} // namespace h5prism::ops
