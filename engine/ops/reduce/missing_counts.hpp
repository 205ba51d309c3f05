#pragma once

#include "engine/ops/reduce/states.hpp"

#include <future>
#include <mutex>

namespace h5prism::ops {

/// How many of the values that go into each cell of a reduction's results are missing. The reduction itself
/// sees a neutral value in their place, and so runs as fast and as exactly as without them.
class MissingCounts {
public:
    MissingCounts(const Extents& extents, const std::vector<Axes>& axisSets);
    MissingCounts(const MissingCounts&) = delete;
    MissingCounts& operator=(const MissingCounts&) = delete;

    /// Bytes over the input's last axes, 1 where values are missing all along the others. They are counted
    /// once, and not for each frame. The memory must outlive this.
    void setFixedMask(const ConstTensor& mask);

    /// For each set of axes, the sum of bytes that are 1 for each other missing value. Call `start` before
    /// adding to them: most inputs lack no value, and then this memory is never touched.
    [[nodiscard]] std::vector<States>& states() { return states_; }
    void start();
    /// In place of `start`, after every state has been overwritten.
    void startAsWritten();
    /// Adds the counts of the other ranks.
    void combineRanks();

    struct Cells {
        /// As float64, if asked for: the values in each cell that are not missing.
        std::optional<HostTensor> present;
        /// A byte for each cell, 1 if it has no value left. Empty if there is no such cell.
        std::vector<std::uint8_t> empty;
        /// In all cells together.
        std::uint64_t missing = 0;
    };
    /// The counts for the set of axes with this index.
    [[nodiscard]] Cells cells(std::size_t index, bool withPresent) const;

private:
    /// What the fixed mask takes from each cell. These recur along the result.
    [[nodiscard]] HostTensor maskedIn(const Fold& fold) const;

    Extents extents_;
    std::vector<Fold> folds_;
    std::vector<States> states_;
    std::optional<ConstTensor> fixedMask_;
    std::once_flag starting_;
    bool started_ = false;
    /// maskedIn for each fold. It comes last, so that it is waited for before the rest goes.
    std::shared_future<std::vector<HostTensor>> masked_;
};

} // namespace h5prism::ops
