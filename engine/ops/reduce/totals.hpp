#pragma once

#include "engine/ops/reduce/states.hpp"

#include <atomic>
#include <functional>

namespace h5prism::ranks {
struct Mailing;
}

namespace h5prism::ops {

class MissingCounts;
template <class Running>
class Stripes;

/// Merges after which rounding errors could add up to more than is promised.
inline constexpr std::uint64_t kManyMerges = 512;

/// The results so far of a reduction whose input need not be in memory at once. CpuFolding adds to them on
/// the CPU.
class Totals {
public:
    /// If the input holds a neutral value in place of each missing one, `missing` gets their counts.
    Totals(DType input, const Extents& extents, const std::vector<Axes>& axisSets,
           const ReductionOptions& options, MissingCounts* missing = nullptr);
    Totals(const Totals&) = delete;
    Totals& operator=(const Totals&) = delete;

    /// Folds in one box of the input, which lies on the context's GPU, as do the flags of its missing values.
    /// Unwritten storage lies on the host instead, with strides of 0.
    void add(const Box& box, const ConstTensor& values, const Context& context,
             const std::optional<ConstTensor>& missing = {});
    /// Has the ranks of an MPI job each add some of the input. `trip` adds this rank's share, and gets the
    /// letters to exchange meanwhile, if there are any. Afterwards every rank has the totals of all.
    void addAmongRanks(Device device, const std::function<void(ranks::Mailing*)>& trip);
    /// Ask once all is added. If a mean's sum has overflowed, the input must be added once more.
    [[nodiscard]] bool needsSecondPass();

    /// The memory of the running states.
    [[nodiscard]] std::uint64_t bytes() const;

    struct Result {
        HostTensor values;
        /// A byte for each cell, 1 if all its values are missing. Empty if there is no such cell.
        std::vector<std::uint8_t> empty{};
        std::uint64_t missing = 0; ///< Of the input.
    };
    /// The results so far. `isLast` saves a copy, but nothing more can be added afterwards.
    [[nodiscard]] std::vector<Result> finish(bool isLast);
    [[nodiscard]] std::vector<HostTensor> results() &&;

private:
    friend class CpuFolding;

    void makeStates();
    void clearOnce();
    void prepareForTilesOfGpu();
    /// Call it in the order of the batches.
    void merge(States& total, const States& partial);
    [[nodiscard]] const double* countsOf(std::size_t fold) const;
    [[nodiscard]] bool isSecondPass() const { return !firstPass_.empty(); }

    DType input_;
    Box whole_;
    bool isMean_;
    MissingCounts* missing_;
    std::vector<Fold> folds_;
    /// Those of each fold's rule, then those of each count rule.
    std::vector<States> states_;
    /// Set while ranks share a trip whose order matters.
    Stripes<States>* stripes_ = nullptr;
    bool started_ = false;
    std::atomic<bool> mayHaveOverflowed_ = false;
    std::vector<Result> firstPass_;
};

} // namespace h5prism::ops
