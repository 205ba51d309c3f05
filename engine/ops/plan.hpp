#pragma once

// Every operation takes the same steps: describe the tensors, describe the operation, plan, execute.
//
// An operation is a copyable description with:
//   struct Operands;                          the pointers and scalars of one execution
//   std::string key() const;                  tells apart any two descriptions, tag included
//   double flops() const;
//   std::uint64_t movedBytes() const;         each operand once
//   std::vector<Algorithm<Operands>> algorithms(const Context&) const;

#include "engine/core/device_id.hpp"
#include "engine/core/lru_cache.hpp"
#include "engine/core/records/algorithm_preference.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

namespace h5prism::device {
class Stream;
}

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
template <class Operands>
struct Algorithm {
    AlgorithmCost cost;
    std::function<void(const Operands&, Workspace, device::Stream&)> run;
};

/// Throws NotSupported, listing the names, if the preference names none of `offered`.
[[nodiscard]] std::size_t chooseAlgorithm(const std::vector<AlgorithmCost>& offered,
                                          const Preference& preference, std::uint64_t movedBytes);
/// Throws InvalidArgument unless the stream is of that device.
void requireStream(Device planned, const device::Stream& stream);
/// Throws InsufficientWorkspace.
void requireWorkspace(const AlgorithmCost& algorithm, Workspace workspace);

template <class Operation>
class Plan;

/// A device and the plans made for it. Thread-safe.
class Context {
public:
    explicit Context(Device device, std::uint64_t cachedPlans = 256)
        : device_(device), capacity_(cachedPlans) {}

    /// The one that the engine's own jobs share on that device.
    [[nodiscard]] static const Context& shared(Device device);

    [[nodiscard]] Device device() const { return device_; }

    /// The plan from the cache, made first if it is not there.
    template <class Operation>
    [[nodiscard]] std::shared_ptr<const Plan<Operation>> plan(const Operation& operation,
                                                              const Preference& preference = {}) const {
        const std::string key = typeid(Operation).name() +
                                std::to_string(static_cast<int>(preference.workspace)) +
                                preference.algorithm + '\n' + operation.key();
        if (auto cached = plans_.find(key)) return std::static_pointer_cast<const Plan<Operation>>(cached);
        auto made = std::make_shared<const Plan<Operation>>(*this, operation, preference);
        plans_.insert(key, made, 1, capacity_);
        return made;
    }

private:
    Device device_;
    std::uint64_t capacity_;
    mutable LruCache<std::string, void> plans_;
};

/// An operation with its algorithm chosen. Several threads may execute one plan.
template <class Operation>
class Plan {
public:
    using Operands = typename Operation::Operands;

    Plan(const Context& context, const Operation& operation, const Preference& preference = {})
        : device_(context.device()) {
        std::vector<Algorithm<Operands>> offered = operation.algorithms(context);
        std::vector<AlgorithmCost> costs;
        costs.reserve(offered.size());
        for (const Algorithm<Operands>& algorithm : offered) costs.push_back(algorithm.cost);
        algorithm_ = std::move(offered[chooseAlgorithm(costs, preference, operation.movedBytes())]);
    }

    [[nodiscard]] const std::string& algorithm() const { return algorithm_.cost.name; }
    [[nodiscard]] std::uint64_t workspaceBytes() const { return algorithm_.cost.workspaceBytes; }
    [[nodiscard]] double estimatedSeconds() const { return algorithm_.cost.seconds; }

    /// Operands and workspace must stay alive until the stream has finished.
    void execute(const Operands& operands, Workspace workspace, device::Stream& stream) const {
        requireStream(device_, stream);
        requireWorkspace(algorithm_.cost, workspace);
        algorithm_.run(operands, workspace, stream);
    }

private:
    Device device_;
    Algorithm<Operands> algorithm_;
};

template <class Operation>
[[nodiscard]] std::uint64_t estimateWorkspace(const Context& context, const Operation& operation,
                                              const Preference& preference = {}) {
    return context.plan(operation, preference)->workspaceBytes();
}

} // namespace h5prism::ops
