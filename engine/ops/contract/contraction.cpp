#include "engine/ops/contract/contraction.hpp"

#include "engine/core/error.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/devices.hpp"
#include "engine/ops/contract/arithmetic.hpp"
#include "engine/ops/contract/schedule.hpp"
#include "engine/ops/convert/convert.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace h5prism::ops {
namespace {

using namespace contract;

void checkOperands(const Schedule& schedule, const Contraction::Addresses& operands) {
    if (!isComplex(schedule.dtype) && (operands.alpha.im != 0 || operands.beta.im != 0)) {
        throw Error(Status::InvalidArgument, "A contraction of real tensors needs a real alpha and beta");
    }
    if (schedule.products.empty()) return;
    const bool lacksInput = !schedule.sumIsEmpty && std::ranges::count(operands.inputs, nullptr) != 0;
    const bool lacksAddend =
        schedule.hasAddend && operands.beta != Complex<double>{} && operands.addend == nullptr;
    if (lacksInput || lacksAddend || operands.result == nullptr) {
        throw Error(Status::InvalidArgument, "A tensor of the contraction is a null pointer");
    }
}

void run(const Schedule& schedule, const ProductAlgorithms& algorithms,
         const Contraction::Addresses& operands, Workspace workspace, device::Stream& stream) {
    checkOperands(schedule, operands);
    if (schedule.products.empty()) return;
    auto* const scratch = static_cast<std::byte*>(workspace.data);
    const auto writable = [&](const Slot& slot) {
        return slot.offset ? scratch + *slot.offset : operands.result;
    };
    const auto readable = [&](const Slot& slot) -> const void* {
        return slot.input ? operands.inputs[*slot.input] : writable(slot);
    };
    const auto copy = [&](const Copy& layouts, void* to, const void* from) {
        convert({layouts.target, to, stream.device()}, {layouts.source, from, stream.device()}, stream,
                {.overflowToInfinity = true});
    };

    for (const InputConversion& conversion : schedule.conversions) {
        copy(conversion.copy, writable(conversion.to), readable(conversion.from));
    }
    void* const target = writable(schedule.targetSlot);
    const void* addend = schedule.hasAddend && operands.beta != Complex<double>{} ? operands.addend : nullptr;
    if (addend != nullptr && schedule.addendToTarget) {
        copy(*schedule.addendToTarget, target, addend);
        addend = target;
    }
    const Workspace rest{scratch + schedule.workspaceBytes, workspace.bytes - schedule.workspaceBytes};
    for (std::size_t i = 0; i < algorithms.size(); ++i) {
        const ScheduledProduct& step = schedule.products[i];
        ProductOperands given{.a = readable(step.slots[kA]),
                              .b = step.product.unary ? nullptr : readable(step.slots[kB]),
                              .d = writable(step.slots[kD])};
        if (i + 1 == algorithms.size())
            given = {given.a, given.b, addend, given.d, operands.alpha, operands.beta};
        if (schedule.sumIsEmpty) given = {.a = addend, .d = target, .alpha = operands.beta};

        constexpr Complex<double> kZero{};
        if (given.a == nullptr) device::fill({schedule.target, target, stream.device()}, &kZero, stream);
        else if (step.permutation && isPlain(given)) copy(*step.permutation, given.d, given.a);
        else algorithms[i].run(given, rest, stream);
    }
    if (schedule.targetToResult) copy(*schedule.targetToResult, operands.result, target);
}

/// The product's algorithm of that name; if it has none, as sums of one operand do, the direct one.
const ProductAlgorithm& choose(const ProductAlgorithms& offered, std::string_view name,
                               WorkspacePreference workspace, std::uint64_t movedBytes) {
    std::vector<AlgorithmCost> costs(offered.size());
    std::ranges::transform(offered, costs.begin(), &ProductAlgorithm::cost);
    if (name == kMixedAlgorithm) name = {};
    else if (std::ranges::count(costs, name, &AlgorithmCost::name) == 0) name = kDirectAlgorithm;
    return offered[chooseAlgorithm(costs, {std::string(name), workspace}, movedBytes)];
}

std::uint64_t storedBytes(const TensorDescriptor& tensor) {
    std::uint64_t bytes = byteSize(tensor.dtype());
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
        if (tensor.strides()[axis] != 0 || tensor.extents()[axis] == 0)
            bytes = checkedProduct(bytes, tensor.extents()[axis]);
    }
    return bytes;
}

} // namespace

DType contractionType(const std::vector<DType>& operands, std::optional<ComputeType> compute) {
    const bool needsFloat64 =
        std::ranges::all_of(operands, isInteger) || std::ranges::any_of(operands, [](DType dtype) {
            return byteSize(partType(dtype)) >= (isInteger(dtype) ? 4 : 8);
        });
    const DType part =
        (compute ? compute == ComputeType::Float64 : needsFloat64) ? DType::Float64 : DType::Float32;
    return std::ranges::any_of(operands, isComplex) ? *complexType(part) : part;
}

TensorDescriptor broadcast(const TensorDescriptor& tensor, const Extents& extents, const std::string& what) {
    Strides strides(extents.size());
    bool fits = tensor.rank() <= extents.size();
    for (std::size_t axis = 0; fits && axis < tensor.rank(); ++axis) {
        const std::size_t place = axis + extents.size() - tensor.rank();
        if (tensor.extents()[axis] == extents[place]) strides[place] = tensor.strides()[axis];
        else fits = tensor.extents()[axis] == 1;
    }
    if (fits) return {tensor.dtype(), extents, strides};
    throw Error(Status::TensorMismatch, fmt::format("{} has shape {}, which cannot be broadcast to {}", what,
                                                    formatExtents(tensor.extents()), formatExtents(extents)));
}

Contraction::Contraction(std::string_view expression, const std::vector<TensorDescriptor>& inputs,
                         const TensorDescriptor& result, const ContractionOptions& options)
    : inputs_(inputs), result_(result), addend_(options.addend) {
    std::vector<Extents> shapes(inputs.size());
    std::ranges::transform(inputs, shapes.begin(), &TensorDescriptor::extents);
    const Einsum einsum = Einsum::parse(expression, shapes);
    requireSameExtents(einsum.resultExtents(), result.extents(), "The result");
    if (storedBytes(result) != result.size() * byteSize(result.dtype())) {
        throw Error(Status::InvalidTensorDescriptor, "A contraction's result cannot have a stride of 0");
    }
    for (const std::size_t input : options.conjugate) {
        if (input < inputs.size()) continue;
        throw Error(Status::InvalidArgument,
                    fmt::format("There is no operand {} to conjugate: they count from 0 to {}", input,
                                inputs.size() - 1));
    }
    schedule_ = std::make_shared<const Schedule>(einsum, inputs, result, options);

    key_ = fmt::format("{}\n{}\n{}", expression, fmt::join(options.conjugate, ","),
                       options.compute ? static_cast<int>(*options.compute) : -1);
    const auto count = [&](const TensorDescriptor& tensor) {
        key_ += tensor.text();
        movedBytes_ = checkedProduct(movedBytes_ + storedBytes(tensor), 1);
    };
    std::ranges::for_each(inputs, count);
    count(result);
    if (options.addend) count(*options.addend);
    key_ += '\n' + options.tag;
}

Contraction::Addresses Contraction::addressesOf(const Operands& operands, Device device) const {
    if (operands.inputs.size() != inputs_.size()) {
        throw Error(Status::InvalidArgument, fmt::format("The contraction has {} inputs, but got {}",
                                                         inputs_.size(), operands.inputs.size()));
    }
    if (!addend_ && operands.addend.data() != nullptr)
        throw Error(Status::InvalidArgument, "The contraction was described without an addend, but got one");
    Addresses addresses{.result = operands.result.dataFor(result_, device, "result"),
                        .addend = addend_ ? operands.addend.dataFor(*addend_, device, "addend") : nullptr,
                        .alpha = operands.alpha,
                        .beta = operands.beta};
    for (std::size_t i = 0; i < inputs_.size(); ++i)
        addresses.inputs.push_back(
            operands.inputs[i].dataFor(inputs_[i], device, fmt::format("inputs[{}]", i)));
    return addresses;
}

DType Contraction::scalarType() const { return schedule_->dtype; }
const std::string& Contraction::order() const { return schedule_->order; }
std::uint64_t Contraction::intermediateBytes() const { return schedule_->workspaceBytes; }
double Contraction::flops() const { return schedule_->flops; }

std::vector<Algorithm<Contraction::Addresses>> Contraction::algorithms(const Context& context) const {
    const DeviceProperties& device = device::properties(context.device());
    std::vector<ProductAlgorithms> offered;
    std::set<std::string> names{std::string(kDirectAlgorithm)};
    for (const ScheduledProduct& step : schedule_->products) {
        for (const ProductAlgorithm& algorithm :
             offered.emplace_back(productAlgorithms(step.product, device))) {
            names.insert(algorithm.cost.name);
        }
    }
    if (offered.size() > 1) names.emplace(kMixedAlgorithm);

    std::vector<Algorithm<Addresses>> algorithms;
    for (const std::string& name : names) {
        for (const auto workspace :
             {WorkspacePreference::Minimal, WorkspacePreference::Default, WorkspacePreference::Maximal}) {
            AlgorithmCost cost{name};
            ProductAlgorithms chosen;
            for (const ProductAlgorithms& ofProduct : offered) {
                const AlgorithmCost& step =
                    chosen.emplace_back(choose(ofProduct, name, workspace, movedBytes_)).cost;
                cost.workspaceBytes = std::max(cost.workspaceBytes, step.workspaceBytes);
                cost.seconds += step.seconds;
            }
            cost.workspaceBytes += schedule_->workspaceBytes;
            algorithms.push_back(
                {cost, [schedule = schedule_, chosen](const Addresses& operands, Workspace given,
                                                      device::Stream& stream) {
                     run(*schedule, chosen, operands, given, stream);
                 }});
        }
    }
    return algorithms;
}

} // namespace h5prism::ops
