#include "engine/ops/reduce/states.hpp"

#include "engine/core/ranks.hpp"
#include "engine/core/tiling.hpp"
#include "engine/ops/reduce/cell_runs.hpp"
#include "engine/ops/reduce/fold_cpu.hpp"
#include "engine/ops/reduce/fold_simd.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>

namespace h5prism::ops {
namespace {

/// Kahan's step.
void addCompensated(double& sum, double& lost, double value) {
    const double corrected = value + lost;
    const double next = sum + corrected;
    lost = std::isfinite(next) ? corrected - (next - sum) : 0;
    sum = next;
}

} // namespace

States::States(const Fold& fold, const FoldRule& rule, const Box& input) : fold_(&fold), rule_(rule) {
    moveTo(input);
}

void States::moveTo(const Box& input) {
    const Extents extents = fold_->project(input).extents;
    input_ = input;
    strides_ = fold_->spread(rowMajorStrides(extents));
    size_ = checkedProduct(elementCount(extents), fold_->parts());
    memory_.reserve(checkedProduct(size_, rule_.stateBytes()));
}

void States::clear() {
    forEachRun(size_, [this](std::uint64_t first, std::uint64_t end) {
        clearStates(rule_, data() + first * rule_.stateBytes(), end - first);
    });
}

void States::compensate() {
    if (rule_.combine == Combine::Add && !rule_.wide) lost_.resize(size_);
}

std::int64_t States::offsetOf(const Box& box) const {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
        offset += static_cast<std::int64_t>(box.origin[axis] - input_.origin[axis]) * strides_[axis];
    }
    return offset;
}

void States::add(const Box& box, const ConstTensor& values) {
    foldOnCpu(rule_, loopsOver(values.descriptor, strides_), values.data,
              data() + offsetOf(box) * rule_.stateBytes());
}

std::optional<std::size_t> States::summedAxis() const {
    constexpr std::uint64_t kMostTerms = 8192;
    const std::vector<bool>& reduced = fold_->reduced;
    if (reduced.size() != 3 || std::ranges::count(reduced, true) != 1 || rule_.pairs) return std::nullopt;
    const auto axis = static_cast<std::size_t>(std::ranges::find(reduced, true) - reduced.begin());
    return input_.extents[axis] <= kMostTerms && simdFolds(rule_).threeSums != nullptr ? std::optional(axis)
                                                                                       : std::nullopt;
}

void States::addToAll(std::span<States* const> all, const Box& box, const ConstTensor& values) {
    ThreeSums three{values.data};
    for (States* const states : all) {
        const std::optional<std::size_t> axis = all.size() == 3 ? states->summedAxis() : std::nullopt;
        if (!axis) break;
        three.sums[*axis] = reinterpret_cast<double*>(states->data()) + states->offsetOf(box);
        three.sumSteps[*axis] = {states->strides_[0], states->strides_[1]};
    }
    if (std::ranges::count(three.sums, nullptr) != 0 || values.strides()[2] != 1 ||
        box.extents[2] < 4 * ThreeSums::kColumns) {
        for (States* const states : all) states->add(box, values);
        return;
    }

    const auto wholeBundles = [&](std::size_t axis, std::int64_t size) {
        return static_cast<std::int64_t>(box.extents[axis]) / size * size;
    };
    three.steps = {values.strides()[0], values.strides()[1]};
    three.planes = wholeBundles(0, ThreeSums::kPlanes);
    three.rows = wholeBundles(1, ThreeSums::kRows);
    three.length = wholeBundles(2, ThreeSums::kColumns);
    simdFolds(all[0]->rule_).threeSums(all[0]->rule_, three);

    Box left = wholeBox(box.extents);
    const std::array done{three.planes, three.rows, three.length};
    for (std::size_t axis = 0; axis < done.size(); ++axis) {
        Box edge = left;
        edge.origin[axis] = left.extents[axis] = done.at(axis);
        edge.extents[axis] -= edge.origin[axis];
        if (elementCount(edge.extents) == 0) continue;
        for (States* const states : all) states->add(placeWithin(box, edge), values.sliced(edge));
    }
}

void States::merge(const States& other) {
    Loops loops;
    Extents extents;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
        if (fold_->reduced[axis]) continue;
        extents.push_back(other.input_.extents[axis]);
        loops.push_back({static_cast<std::int64_t>(extents.back()), other.strides_[axis], strides_[axis]});
    }
    extents.push_back(fold_->parts());
    loops.push_back({static_cast<std::int64_t>(fold_->parts()), 1, 1});
    const std::int64_t start = offsetOf(other.input_);
    if (lost_.empty())
        return foldOnCpu(rule_.merging(), std::move(loops), other.data(),
                         data() + start * rule_.stateBytes());

    Coordinates at(extents.size());
    for (const double value : std::span(reinterpret_cast<const double*>(other.data()), other.size_)) {
        std::int64_t offset = start;
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            offset += static_cast<std::int64_t>(at[axis]) * loops[axis].out;
        addCompensated(reinterpret_cast<double*>(data())[offset], lost_[offset], value);
        advance(at, extents);
    }
}

void States::combineRanks() {
    alignas(Int128) std::array<std::byte, sizeof(Int128)> blank{};
    clearStates(rule_, blank.data(), 1);
    const auto merge = [this](std::byte* into, const std::byte* from, std::size_t count) {
        foldOnCpu(rule_.merging(), {{static_cast<std::int64_t>(count), 1, 1}}, from, into);
    };
    ranks::combine("the size of a result\n" + std::to_string(bytes()), {data(), bytes()},
                   {blank.data(), rule_.stateBytes()}, isInteger(rule_.part) ? merge : ranks::MergeItems());
}

bool States::finishInto(DType dtype, const double* counts, void* results) const {
    std::atomic<bool> allFit = true;
    const auto finishRun = [&]<class T, class State>(TypeTag<T>, const State* states, std::uint64_t first,
                                                     std::uint64_t end) {
        bool fits = true;
        for (std::uint64_t i = first; i < end; ++i) {
            T result{};
            fits &= finishState(states[i], counts != nullptr ? counts[i] : fold_->divisor, result);
            std::memcpy(static_cast<T*>(results) + i, &result, sizeof result); // It may overwrite the state.
        }
        if (!fits) allFit = false;
    };
    forEachRun(size_, [&](std::uint64_t first, std::uint64_t end) {
        visitDType(partType(dtype), [&]<class T>(TypeTag<T> type) {
            if constexpr (std::is_arithmetic_v<T> && sizeof(T) == 8) {
                if (rule_.wide) return finishRun(type, reinterpret_cast<const Int128*>(data()), first, end);
            }
            if constexpr (std::is_arithmetic_v<T> || kIsSmallFloat<T>)
                finishRun(type, reinterpret_cast<const double*>(data()), first, end);
        });
    });
    return allFit;
}

HostTensor States::finish(const double* counts) const {
    HostTensor result(fold_->resultType, fold_->resultExtents);
    if (finishInto(result.dtype(), counts, result.view().data)) return result;
    result = {};
    result = HostTensor(DType::Float64, fold_->resultExtents);
    static_cast<void>(finishInto(result.dtype(), counts, result.view().data));
    return result;
}

HostTensor States::finishInPlace(const double* counts) && {
    const DType dtype = fold_->resultType;
    if (!fold_->finishesInPlace()) return finish(counts);
    if (isInteger(dtype) || counts != nullptr || fold_->divisor != 1)
        static_cast<void>(finishInto(dtype, counts, data()));
    return {dtype, fold_->resultExtents, std::move(memory_)};
}

} // namespace h5prism::ops
