#include "engine/ops/reduce/reduction.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/device/memory.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/reduce/cpu_folding.hpp"
#include "engine/ops/reduce/folding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace h5prism::ops {
namespace {

/// A few pages along the axes that are closest in memory.
Tiling smallestTiles(const TensorDescriptor& input) {
    Axes order(input.rank());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t axis) { return std::abs(input.strides()[axis]); });
    Extents cell(input.rank(), 1);
    std::uint64_t room = 8192;
    for (const std::size_t axis : order) {
        cell[axis] = std::clamp<std::uint64_t>(input.extents()[axis], 1, room);
        room /= cell[axis];
    }
    return {input.extents(), cell};
}

void reduceOnCpu(const Reduction& reduction, const Reduction::Addresses& operands) {
    const ConstTensor input{reduction.input(), operands.input};
    std::vector<Axes> axisSets;
    for (const Reduction::Output& output : reduction.outputs()) axisSets.push_back(output.axes);
    Totals totals(input.dtype(), input.extents(), axisSets, reduction.options());
    do {
        constexpr std::uint64_t kPlannedMemory = 1U << 30;
        CpuFolding folding(totals, {smallestTiles(input.descriptor), byteSize(input.dtype())},
                           kPlannedMemory);
        std::vector<CpuFolding::Partial> partials(std::size_t{2} * availableThreads());
        folding.start();
        TileLoop(folding.division().tiles, folding.division().batches, wholeBox(input.extents()))
            .run(availableThreads(), partials.size(),
                 {[&](const TileLoop::Step& step) {
                      folding.add(step, input.sliced(step.tile), {}, partials[step.slot]);
                  },
                  [&](std::size_t slot) { folding.merge(partials[slot]); }});
    } while (totals.needsSecondPass());

    std::vector<HostTensor> results = std::move(totals).results();
    for (std::size_t i = 0; i < results.size(); ++i) {
        const Tensor output{reduction.outputs()[i].descriptor, operands.outputs[i]};
        if (results[i].dtype() == output.dtype()) copyOnHost(output, results[i].view());
        else if (output.dtype() == DType::Float64) convert(output, results[i].view());
        else throw sumDoesNotFit(output.dtype());
    }
}

} // namespace

DType reducedType(DType input, ReduceOp op) {
    if (needsOrder(op) && isComplex(input)) {
        throw Error(Status::UnsupportedDatatype, fmt::format("Complex numbers have no {}", reduceOpName(op)),
                    Remedy::TakeMagnitudes);
    }
    if (op == ReduceOp::Min || op == ReduceOp::Max) return input == DType::Bit ? DType::UInt8 : input;
    if (!isFold(op)) return op == ReduceOp::Count ? DType::Int64 : DType::Float64;
    if (isComplex(input)) return DType::Complex128;
    if (op == ReduceOp::Mean || !isInteger(input)) return DType::Float64;
    return isUnsigned(input) ? DType::UInt64 : DType::Int64;
}

Extents reducedExtents(const Extents& input, const Axes& axes) {
    const Axes checked = resolveAxes({axes.begin(), axes.end()}, input.size());
    Extents extents;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (std::ranges::find(checked, axis) == checked.end()) extents.push_back(input[axis]);
    }
    return extents;
}

Reduction::Reduction(TensorDescriptor input, std::vector<Output> outputs, ReductionOptions options,
                     std::string tag)
    : input_(std::move(input)), outputs_(std::move(outputs)), options_(options), tag_(std::move(tag)) {
    for (const auto& [axes, descriptor] : outputs_) {
        const std::string name =
            fmt::format("The {} over axes [{}]", reduceOpName(options_.op), fmt::join(axes, ", "));
        const Fold fold(input_.dtype(), input_.extents(), axes, options_);
        requireSameExtents(fold.resultExtents, descriptor.extents(), name);
        const bool roundedSum = options_.op == ReduceOp::Sum && isInteger(fold.resultType) &&
                                descriptor.dtype() == DType::Float64;
        if (descriptor.dtype() != fold.resultType && !roundedSum) {
            throw Error(Status::TensorMismatch,
                        fmt::format("{} has type {}, but must have {}", name, dtypeName(descriptor.dtype()),
                                    dtypeName(fold.resultType)));
        }
        for (std::size_t axis = 0; axis < descriptor.rank(); ++axis) {
            if (descriptor.strides()[axis] == 0 && descriptor.extents()[axis] != 1) {
                throw Error(Status::InvalidTensorDescriptor, name + " has a stride of 0");
            }
        }
    }
}

Reduction::Addresses Reduction::addressesOf(const Operands& operands, Device device) const {
    if (operands.outputs.size() != outputs_.size()) {
        throw Error(Status::InvalidArgument, fmt::format("The reduction has {} outputs, but got {}",
                                                         outputs_.size(), operands.outputs.size()));
    }
    Addresses addresses{operands.input.dataFor(input_, device, "input")};
    bool lacksMemory = addresses.input == nullptr && input_.size() != 0;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
        const TensorDescriptor& planned = outputs_[i].descriptor;
        addresses.outputs.push_back(
            operands.outputs[i].dataFor(planned, device, fmt::format("outputs[{}]", i)));
        lacksMemory |= addresses.outputs.back() == nullptr && planned.size() != 0;
    }
    if (lacksMemory) throw Error(Status::InvalidArgument, "A tensor of the reduction is a null pointer");
    return addresses;
}

std::string Reduction::key() const {
    std::string key = fmt::format("{} {} {}", reduceOpName(options_.op), options_.skipNan, input_.text());
    for (const Output& output : outputs_)
        key += fmt::format(" {}:{}", fmt::join(output.axes, ","), output.descriptor.text());
    return key + '\n' + tag_;
}

double Reduction::flops() const {
    return static_cast<double>(input_.size()) * static_cast<double>(outputs_.size()) *
           (isComplex(input_.dtype()) ? 2 : 1);
}

std::uint64_t Reduction::movedBytes() const {
    std::uint64_t bytes = input_.size() * byteSize(input_.dtype());
    for (const Output& output : outputs_)
        bytes += output.descriptor.size() * byteSize(output.descriptor.dtype());
    return bytes;
}

std::vector<Algorithm<Reduction::Addresses>> Reduction::algorithms(const Context& context) const {
    constexpr double kCpuBytesPerSecond = 8e9;
    if (context.device().isGpu()) return gpuAlgorithms(*this, context);
    return {{{"one-pass", 0, static_cast<double>(movedBytes()) / kCpuBytesPerSecond / availableThreads()},
             [reduction = *this](const Addresses& operands, Workspace, device::Stream&) {
                 reduceOnCpu(reduction, operands);
             }}};
}

void sumAlongEachAxis(const ConstTensor& input, const std::vector<Tensor>& sums, device::Stream& stream) {
    if (sums.size() != input.descriptor.rank()) {
        throw Error(Status::TensorMismatch, fmt::format("A tensor of rank {} cannot have {} sums",
                                                        input.descriptor.rank(), sums.size()));
    }
    std::vector<Reduction::Output> outputs;
    Reduction::Operands operands{input.data};
    for (const Tensor& sum : sums) {
        if (sum.device != stream.device() || input.device != stream.device()) {
            throw Error(Status::InvalidArgument,
                        "All tensors must lie on the stream's device, " + stream.device().name());
        }
        outputs.push_back({{outputs.size()}, sum.descriptor});
        operands.outputs.push_back(sum.data);
    }
    const Plan plan(Context(stream.device()), Reduction(input.descriptor, std::move(outputs)));
    const device::Memory workspace(plan.workspaceBytes(), stream);
    plan.execute(operands, {workspace.data(), workspace.size()}, stream);
    stream.synchronize();
}

} // namespace h5prism::ops
