#include "engine/datasets/contract/contract.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/datasets/contract/tiles.hpp"
#include "engine/datasets/convert/label_results.hpp"
#include "engine/hdf5/write/writer.hpp"
#include "engine/stream/pass.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

template <class Value>
std::vector<Value> ofEach(const std::vector<stream::Array>& arrays,
                          const std::function<Value(const stream::Array&)>& get) {
    std::vector<Value> values(arrays.size());
    std::ranges::transform(arrays, values.begin(), get);
    return values;
}

/// Integers that may be missing are read as floats, and float32 would round their products.
std::vector<stream::Array> widened(std::vector<stream::Array> operands) {
    for (stream::Array& operand : operands) {
        if (operand.marksMissing() && isInteger(operand.valueType()))
            operand = operand.withPart(ComplexPart::Real);
    }
    return operands;
}

DType resultType(const std::vector<stream::Array>& operands, const ContractOptions& options) {
    std::vector<DType> types{ops::contractionType(ofEach<DType>(operands, &stream::Array::dtype))};
    if (options.addend) types.push_back(options.addend->dtype());
    if (options.alpha.im != 0 || (options.addend && options.beta.im != 0)) types.push_back(DType::Complex64);
    return ops::contractionType(types, options.compute);
}

} // namespace

Contraction::Contraction(std::string expression, std::vector<stream::Array> operands, ContractOptions options)
    : expression_(std::move(expression)),
      operands_(widened(std::move(operands))),
      options_(std::move(options)),
      einsum_(std::make_shared<ops::Einsum>(
          ops::Einsum::parse(expression_, ofEach<Extents>(operands_, &stream::Array::extents)))),
      dtype_(resultType(operands_, options_)) {
    if (options_.addend) {
        const auto addend = TensorDescriptor::rowMajor(options_.addend->dtype(), options_.addend->extents());
        static_cast<void>(ops::broadcast(addend, extents(), "The addend " + options_.addend->name()));
    }
    static_cast<void>(describe(einsum_->extents));
}

std::vector<stream::Array> Contraction::inputs() const {
    std::vector<stream::Array> all = operands_;
    if (options_.addend) all.push_back(*options_.addend);
    return all;
}

Extents Contraction::extents() const { return einsum_->resultExtents(); }

std::uint64_t Contraction::inputBytes() const {
    std::uint64_t bytes = 0;
    for (const stream::Array& input : inputs()) bytes += input.bytes();
    return bytes;
}

std::vector<std::string> Contraction::notes() const {
    std::vector<std::string> notes;
    const auto add = [&](const std::string& note) {
        if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    };
    for (const stream::Array& input : inputs()) {
        std::ranges::for_each(input.notes(0), add); // No value is left out.
        if (input.marksMissing())
            add("A contraction cannot leave missing values out, so each result that depends on one is NaN.");
        if (isInteger(input.dtype()) && byteSize(partType(input.dtype())) == 8) {
            add("Integers are multiplied as floats, so those beyond 2^53 are rounded.");
        }
    }
    if (options_.compute == ComputeType::Tf32)
        add("TF32 was allowed: on a GPU, factors may keep only 10 bits of fraction.");
    return notes;
}

Labels Contraction::labels(const Job& job) const {
    const auto detail = [](const AxisLabels& axis) {
        return std::tuple(axis.hasCoordinates(), axis.isDimension, !axis.label.empty());
    };
    Labels labels;
    std::vector<AxisLabels> modes(einsum_->extents.size());
    for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
        labels = labelsOf(operands_[operand], job);
        for (std::size_t axis = 0; axis < labels.axes.size(); ++axis) {
            const std::size_t mode = einsum_->inputs[operand][axis];
            const bool isBroadcast = operands_[operand].extents()[axis] != einsum_->extents[mode];
            if (!isBroadcast && detail(labels.axes[axis]) > detail(modes[mode]))
                modes[mode] = labels.axes[axis];
        }
    }
    const bool onlyAdds =
        operands_.size() == 1 && !options_.addend && options_.alpha.re == 1 && options_.alpha.im == 0;
    if (!onlyAdds) labels = {};
    else if (einsum_->output.size() != einsum_->extents.size()) labels = labels.reduced({}, ReduceOp::Sum);
    labels.axes.clear();
    for (const std::size_t mode : einsum_->output) {
        if (modes[mode].name.empty()) modes[mode].name = "dim_" + std::to_string(labels.axes.size());
        labels.axes.push_back(modes[mode]);
    }
    return labels;
}

Box Contraction::boxOf(std::size_t tensor, const Box& modes) const {
    const bool isOperand = tensor < operands_.size();
    const bool isAddend = tensor == operands_.size() && options_.addend;
    const ops::Einsum::Labels& labels = isOperand ? einsum_->inputs[tensor] : einsum_->output;
    Box box = wholeBox(isOperand  ? operands_[tensor].extents()
                       : isAddend ? options_.addend->extents()
                                  : extents());
    for (std::size_t axis = 0; axis < box.extents.size(); ++axis) {
        if (box.extents[axis] == 1) continue;
        const std::size_t mode = labels[labels.size() - box.extents.size() + axis];
        box.origin[axis] = modes.origin[mode];
        box.extents[axis] = modes.extents[mode];
    }
    return box;
}

ops::Contraction Contraction::describe(const std::vector<TensorDescriptor>& inputs,
                                       const TensorDescriptor& result,
                                       const std::optional<TensorDescriptor>& addend) const {
    const ComputeType precision =
        partType(dtype_) == DType::Float64 ? ComputeType::Float64 : ComputeType::Float32;
    return {expression_, inputs, result, {options_.conjugate, addend, options_.compute.value_or(precision)}};
}

ops::Contraction Contraction::describe(const Extents& modes) const {
    std::vector<TensorDescriptor> tensors;
    const auto add = [&](DType dtype) {
        tensors.push_back(TensorDescriptor::rowMajor(dtype, boxOf(tensors.size(), wholeBox(modes)).extents));
    };
    for (const stream::Array& input : inputs()) add(input.dtype());
    add(dtype_);
    const auto end = tensors.begin() + static_cast<std::ptrdiff_t>(operands_.size());
    return describe({tensors.begin(), end}, tensors.back(),
                    options_.addend ? std::optional(*end) : std::nullopt);
}

stream::Work Contraction::work() const {
    return {.inputs = inputs(), .flops = describe(einsum_->extents).flops(), .contracts = true};
}

ContractionPlan Contraction::plan(const Job& job) const {
    ContractionPlan plan;
    stream::Pass::run({.device = expectedDevice(work(), job)}, job,
                      [&](const stream::Pass& pass) { plan = TiledContraction(*this, pass).plan(); });
    return plan;
}

ContractionPlan Contraction::run(const stream::Work& work, const Sink& sink, const Job& job) const {
    ContractionPlan plan;
    stream::Pass::run(work, job, [&](const stream::Pass& pass) {
        const TiledContraction tiled(*this, pass);
        plan = tiled.plan();
        tiled.run(sink);
    });
    return plan;
}

ContractionPlan Contraction::run(const Sink& sink, const Job& job) const { return run(work(), sink, job); }

ContractionPlan Contraction::run(HostTensor& result, const Job& job) const {
    stream::Work inMemory = work();
    inMemory.resultBytes = TensorDescriptor::rowMajor(dtype_, extents()).spanBytes();
    stream::requireRoomForResult(inMemory, job);
    result = HostTensor(dtype_, extents());
    return run(
        inMemory,
        [&](const Box& box, const ConstTensor& values) { copyOnHost(result.view().sliced(box), values); },
        job);
}

HostTensor contract(std::string expression, std::vector<stream::Array> operands, ContractOptions options,
                    const Job& job) {
    HostTensor result;
    Contraction(std::move(expression), std::move(operands), std::move(options)).run(result, job);
    return result;
}

ContractionPlan contract(std::string expression, std::vector<stream::Array> operands,
                         const Destination& destination, ContractOptions options, const Job& job) {
    const Contraction contraction(std::move(expression), std::move(operands), std::move(options));
    const hdf5::DatasetLayout layout{contraction.dtype(), contraction.extents()};
    hdf5::Writer writer(destination, {.bytes = layout.certainBytes(), .layouts = {layout}}, job.quiet());
    labelResults(writer, {{"", layout.extents, contraction.labels(job)}}, job);
    hdf5::DatasetWriter& dataset = writer.createDataset("", layout);
    ContractionPlan plan = contraction.run(
        [&](const Box& box, const ConstTensor& values) { dataset.write(box.origin, values); }, job);
    writer.commit();
    return plan;
}

} // namespace h5prism::datasets
