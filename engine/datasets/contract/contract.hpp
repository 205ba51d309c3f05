#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/job.hpp"
#include "engine/core/records/contract_options.hpp"
#include "engine/ops/contract/contraction.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::ops {
struct Einsum;
}

namespace h5prism::stream {
struct Work;
}

namespace h5prism::datasets {

struct Labels;

using ContractOptions = ContractOptionsFor<stream::Array>;

/// alpha * einsum(expression, operands...) + beta * addend, for arrays and results of any size.
class Contraction {
public:
    /// Gets each box of the result, in host memory that is valid during the call. If the GPU runs out
    /// of memory the work starts again, so a box may come twice. Calls come from any thread, one at a time.
    using Sink = std::function<void(const Box& box, const ConstTensor& values)>;

    /// Reads nothing yet. Throws InvalidExpression, TensorMismatch or InvalidArgument.
    Contraction(std::string expression, std::vector<stream::Array> operands, ContractOptions options = {});

    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] Extents extents() const;
    [[nodiscard]] std::uint64_t inputBytes() const;
    /// What the result should say about itself.
    [[nodiscard]] std::vector<std::string> notes() const;
    /// Each axis is labelled as in the first operand that says most about it. The unit holds only where
    /// values of one operand are just picked and added.
    [[nodiscard]] Labels labels(const Job& job = {}) const;

    /// Tells what `run` would do, without doing it.
    [[nodiscard]] ContractionPlan plan(const Job& job = {}) const;
    ContractionPlan run(const Sink& sink, const Job& job = {}) const;
    /// Throws LimitExceeded for a result that the job's memory cannot hold.
    ContractionPlan run(HostTensor& result, const Job& job = {}) const;

private:
    friend class TiledContraction;

    [[nodiscard]] stream::Work work() const;
    ContractionPlan run(const stream::Work& work, const Sink& sink, const Job& job) const;
    /// The operands, then any addend.
    [[nodiscard]] std::vector<stream::Array> inputs() const;
    /// The box of an operand, the addend or the result that a box over all modes needs.
    [[nodiscard]] Box boxOf(std::size_t tensor, const Box& modes) const;
    [[nodiscard]] ops::Contraction describe(const std::vector<TensorDescriptor>& inputs,
                                            const TensorDescriptor& result,
                                            const std::optional<TensorDescriptor>& addend) const;
    /// The operation for a box of that size over all modes, with tensors that have no gaps.
    [[nodiscard]] ops::Contraction describe(const Extents& modes) const;

    std::string expression_;
    std::vector<stream::Array> operands_;
    ContractOptions options_;
    std::shared_ptr<const ops::Einsum> einsum_;
    DType dtype_;
};

/// Returns the whole result in host memory.
[[nodiscard]] HostTensor contract(std::string expression, std::vector<stream::Array> operands,
                                  ContractOptions options = {}, const Job& job = {});
/// Writes the result safely. One that is too large for the disk is refused before any work.
ContractionPlan contract(std::string expression, std::vector<stream::Array> operands,
                         const Destination& destination, ContractOptions options = {}, const Job& job = {});
template <StringLike Text>
ContractionPlan contract(std::string expression, std::vector<stream::Array> operands, const Text& destination,
                         ContractOptions options = {}, const Job& job = {}) {
    return contract(std::move(expression), std::move(operands), Destination::parse(destination),
                    std::move(options), job);
}

} // namespace h5prism::datasets
