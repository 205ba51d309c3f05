#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/ops/reduce/fold.hpp"

namespace h5prism::ops {

/// The running states of one fold over a box of its input, in host memory.
class States {
public:
    /// The memory holds this many arrays over the cells.
    static constexpr std::uint64_t kPlanes = 1;

    /// Uninitialised. `fold` must outlive it; `rule` is its rule or its count rule.
    States(const Fold& fold, const FoldRule& rule, const Box& input);

    /// Uninitialised states of the same fold and rule.
    [[nodiscard]] States alikeOver(const Box& input) const { return {*fold_, rule_, input}; }
    /// Starts again on another box, keeping the memory if it can.
    void moveTo(const Box& input);
    void clear();
    /// From now on, merging keeps what it rounds away, which a very long run of merges needs.
    void compensate();

    /// `box` lies within this one's.
    void add(const Box& box, const ConstTensor& values);
    /// The same for several folds of one input.
    static void addToAll(std::span<States* const> all, const Box& box, const ConstTensor& values);
    /// `other` covers a box within this one's.
    void merge(const States& other);
    /// Takes in the states of the other ranks. Unless they are of integers, only one rank may have changed
    /// each.
    void combineRanks();

    [[nodiscard]] const Fold& fold() const { return *fold_; }
    [[nodiscard]] const FoldRule& rule() const { return rule_; }
    [[nodiscard]] const Box& input() const { return input_; }
    /// Row-major in the result's axes.
    [[nodiscard]] std::byte* data() const { return memory_.data(); }
    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] std::uint64_t bytes() const { return size_ * rule_.stateBytes(); }
    [[nodiscard]] const Strides& strides() const { return strides_; }

    /// `counts` has a mean's divisors, or is null. An integer sum that does not fit comes back as float64.
    [[nodiscard]] HostTensor finish(const double* counts) const;
    /// Like finish, but the result takes over the memory if it can.
    [[nodiscard]] HostTensor finishInPlace(const double* counts) &&;

private:
    /// The axis of a volume along which these are plain sums of few terms, if they are.
    [[nodiscard]] std::optional<std::size_t> summedAxis() const;
    [[nodiscard]] std::int64_t offsetOf(const Box& box) const;
    [[nodiscard]] bool finishInto(DType dtype, const double* counts, void* results) const;

    const Fold* fold_;
    FoldRule rule_;
    Box input_;
    Strides strides_; ///< Along the input's axes.
    std::uint64_t size_ = 0;
    HostBytes memory_;
    std::vector<double> lost_;
};

} // namespace h5prism::ops
