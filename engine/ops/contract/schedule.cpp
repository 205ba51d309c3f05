#include "engine/ops/contract/schedule.hpp"

#include "engine/core/error.hpp"
#include "engine/ops/contract/order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace h5prism::ops::contract {
namespace {

/// An operand or an intermediate result.
struct Value {
    Slot slot;
    ModeSet modes;
    Strides strides; ///< By mode.
    bool conjugate = false;
};

DType scalarTypeOf(const std::vector<TensorDescriptor>& inputs, const TensorDescriptor& result,
                   const ContractionOptions& options) {
    if (contractionType({result.dtype()}) != result.dtype()) {
        throw Error(Status::UnsupportedDatatype,
                    fmt::format("A contraction's result is float32, float64, complex64 or complex128, not {}",
                                dtypeName(result.dtype())));
    }
    std::vector<DType> types(inputs.size());
    std::ranges::transform(inputs, types.begin(), &TensorDescriptor::dtype);
    const bool complexAddend = options.addend && isComplex(options.addend->dtype());
    const DType dtype = contractionType({contractionType(types), result.dtype()}, options.compute);
    if ((isComplex(dtype) || complexAddend) && !isComplex(result.dtype())) {
        throw Error(Status::TensorMismatch,
                    fmt::format("Complex operands need a complex result, not {}", dtypeName(result.dtype())));
    }
    return dtype;
}

class Scheduler {
public:
    Scheduler(const Einsum& einsum, Schedule& schedule) : einsum_(einsum), schedule_(schedule) {}

    Slot allocate(std::uint64_t elements) {
        constexpr std::uint64_t kAlignment = 256;
        const Slot slot{.offset = schedule_.workspaceBytes};
        const std::uint64_t bytes = roundUp(checkedProduct(elements, byteSize(schedule_.dtype)), kAlignment);
        schedule_.workspaceBytes = checkedProduct(schedule_.workspaceBytes + bytes, 1);
        return slot;
    }

    void addInput(const TensorDescriptor& tensor, bool conjugate) {
        const std::size_t input = values_.size();
        Value value = valueOf({.input = input}, tensor, einsum_.inputs[input]);
        if (tensor.dtype() != schedule_.dtype) {
            ModeSet stored;
            for (std::size_t mode = 0; mode < value.strides.size(); ++mode)
                stored[mode] = value.strides[mode] != 0;
            Value converted = intermediate(stored, value);
            schedule_.conversions.push_back(
                {{layoutOf(tensor.dtype(), value, stored), layoutOf(schedule_.dtype, converted, stored)},
                 value.slot,
                 converted.slot});
            converted.modes = value.modes;
            value = converted;
        }
        value.conjugate = conjugate && isComplex(tensor.dtype());
        values_.push_back(value);
    }

    void addProducts(bool allowTf32) {
        std::vector<ModeSet> operands(values_.size());
        std::ranges::transform(values_, operands.begin(), &Value::modes);
        const Order order = cheapOrder(einsum_, operands);
        schedule_.order = order.text;
        for (const Pairing& pairing : order.pairings) {
            const Value a = values_[pairing.first];
            const Value b =
                pairing.second ? values_[*pairing.second] : Value{.strides = Strides(a.strides.size())};
            const bool aIsLarger =
                elementsOf(a.modes, einsum_.extents) >= elementsOf(b.modes, einsum_.extents);
            const Value d = &pairing == &order.pairings.back()
                                ? valueOf(schedule_.targetSlot, schedule_.target, einsum_.output)
                                : intermediate(pairing.kept, aIsLarger ? a : b);
            ScheduledProduct step{
                {schedule_.dtype, {}, {a.conjugate, b.conjugate}, !pairing.second, allowTf32},
                {a.slot, b.slot, d.slot}};
            for (std::size_t mode = 0; mode < einsum_.extents.size(); ++mode) {
                if (!pairing.all[mode]) continue;
                step.product.modes.push_back({einsum_.extents[mode],
                                              {a.strides[mode], b.strides[mode], d.strides[mode]},
                                              !pairing.kept[mode]});
            }
            if (!pairing.second && pairing.all == pairing.kept && !a.conjugate) {
                step.permutation = {layoutOf(schedule_.dtype, a, pairing.all),
                                    layoutOf(schedule_.dtype, d, pairing.all)};
            } else {
                schedule_.flops += step.product.multiplications() * (pairing.second               ? 2
                                                                     : isComplex(schedule_.dtype) ? 0.5
                                                                                                  : 1);
            }
            schedule_.products.push_back(std::move(step));
            values_.push_back(d);
        }
    }

private:
    /// A repeated mode becomes one that steps along the diagonal.
    [[nodiscard]] Value valueOf(Slot slot, const TensorDescriptor& tensor,
                                const Einsum::Labels& labels) const {
        Value value{.slot = slot, .strides = Strides(einsum_.extents.size())};
        for (std::size_t axis = 0; axis < labels.size(); ++axis) {
            if (tensor.extents()[axis] == 1) continue;
            value.modes.set(labels[axis]);
            value.strides[labels[axis]] += tensor.strides()[axis];
        }
        return value;
    }

    /// Without gaps. The modes that `like` has come first, in its order.
    Value intermediate(const ModeSet& modes, const Value& like) {
        std::vector<std::size_t> order(einsum_.extents.size());
        std::iota(order.rbegin(), order.rend(), 0);
        std::ranges::stable_sort(
            order, {}, [&](std::size_t mode) { return Mode{.stride = {like.strides[mode]}}.distance(kA); });
        Value value{.modes = modes, .strides = Strides(order.size())};
        std::uint64_t elements = 1;
        for (const std::size_t mode : order) {
            if (!modes[mode]) continue;
            value.strides[mode] = static_cast<std::int64_t>(elements);
            elements = checkedProduct(elements, einsum_.extents[mode]);
        }
        value.slot = allocate(elements);
        return value;
    }

    [[nodiscard]] TensorDescriptor layoutOf(DType dtype, const Value& value, const ModeSet& modes) const {
        Extents extents;
        Strides strides;
        for (std::size_t mode = 0; mode < einsum_.extents.size(); ++mode) {
            if (!modes[mode]) continue;
            extents.push_back(einsum_.extents[mode]);
            strides.push_back(value.strides[mode]);
        }
        return {dtype, extents, strides};
    }

    const Einsum& einsum_;
    Schedule& schedule_;
    std::vector<Value> values_;
};

} // namespace

Schedule::Schedule(const Einsum& einsum, const std::vector<TensorDescriptor>& inputs,
                   const TensorDescriptor& result, const ContractionOptions& options)
    : dtype(scalarTypeOf(inputs, result, options)), hasAddend(options.addend.has_value()), target(result) {
    const TensorDescriptor addend =
        hasAddend ? broadcast(*options.addend, result.extents(), "The addend") : result;
    if (result.size() == 0) return;

    Scheduler scheduler(einsum, *this);
    if (result.dtype() != dtype) {
        target = TensorDescriptor::rowMajor(dtype, result.extents());
        targetSlot = scheduler.allocate(target.size());
        targetToResult = {target, result};
    }
    if (hasAddend && addend != target) addendToTarget = {addend, target};

    sumIsEmpty = std::ranges::count(einsum.extents, 0) != 0;
    if (sumIsEmpty) {
        Product copy{.dtype = dtype, .unary = true};
        for (std::size_t axis = 0; axis < target.rank(); ++axis) {
            copy.modes.push_back(
                {target.extents()[axis], {target.strides()[axis], 0, target.strides()[axis]}});
        }
        products.push_back({copy, {targetSlot, {}, targetSlot}});
        return;
    }
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        scheduler.addInput(inputs[input], std::ranges::count(options.conjugate, input) != 0);
    }
    scheduler.addProducts(options.compute == ComputeType::Tf32);
}

} // namespace h5prism::ops::contract
