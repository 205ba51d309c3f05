#pragma once

// What a standard deviation, a root mean square and a count are taken from.

#include "engine/core/host_memory.hpp"
#include "engine/ops/reduce/fold.hpp"

namespace h5prism::ops {

/// Values in the form that moments and medians are taken of.
struct Terms {
    /// uint16, float32 or float64. Complex values have a last axis of two parts.
    ConstTensor values;
    /// How many were missing.
    std::uint64_t missing = 0;
    /// Some are left out. Those are the NaN of core/missing.hpp, and any other NaN spreads.
    bool hasGaps = false;
};

/// Makes Terms of one tile after another, on one thread.
class TermMaker {
public:
    TermMaker(bool marksMissing, bool skipNan) : marksMissing_(marksMissing), skipNan_(skipNan) {}

    /// Valid until the next call, and as long as the tile. It is the tile itself if that needs no change.
    [[nodiscard]] Terms view(const ConstTensor& tile);
    /// Floats, row-major without gaps. They lie at `data()`, where the caller may change them.
    [[nodiscard]] Terms copy(const ConstTensor& tile);
    [[nodiscard]] void* data() const { return scratch_.data(); }

private:
    bool marksMissing_;
    bool skipNan_;
    HostBytes scratch_;
};

/// A Moment for each cell that a box of the input is reduced to, and for each part of a complex one.
class Moments {
public:
    static constexpr std::uint64_t kBytesEach = sizeof(Moment);
    /// The memory holds this many arrays over the cells, one for each member.
    static constexpr std::uint64_t kPlanes = 3;

    /// `fold` says which axes are reduced and whether values are complex. It must outlive this.
    Moments(const Fold& fold, ReduceOp op) : fold_(&fold), op_(op) {}

    /// Moments of the same kind, with no values.
    [[nodiscard]] Moments alikeOver(const Box& input) const;
    /// Starts on a box of the input with no values, keeping the memory if it can.
    void start(const Box& input);
    /// `box` lies within this one's. Threads may add at once to different cells.
    void add(const Box& box, const Terms& terms);
    /// Replaces the moments by those of this box's values, which lie on the context's GPU.
    void takeOnGpu(const ConstTensor& values, bool marksMissing, bool skipNan, const Context& context);
    /// Like add, for a box that repeats the one value of `terms`.
    void addRepeated(const Box& box, const Terms& terms);
    /// `other` covers a box within this one's.
    void merge(const Moments& other);
    /// Takes in the moments of the other ranks. Only one rank may have added to each cell.
    void combineRanks();

    [[nodiscard]] const Fold& fold() const { return *fold_; }
    [[nodiscard]] const Box& input() const { return input_; }
    [[nodiscard]] std::byte* data() const { return memory_.data(); }
    [[nodiscard]] std::uint64_t bytes() const { return size_ * kBytesEach; }

    /// Of reducedType, and row-major. A cell with no value is NaN, or has the count 0.
    [[nodiscard]] HostTensor finish() const;
    /// A byte for each cell, 1 if it has no value. Empty if there is no such cell.
    [[nodiscard]] std::vector<std::uint8_t> emptyCells() const;

    /// Each member of the moments lies side by side, so that a vector takes those of many cells.
    struct Columns {
        double* count;
        double* mean;
        double* squares;

        [[nodiscard]] Columns from(std::int64_t at) const { return {count + at, mean + at, squares + at}; }
        [[nodiscard]] Moment get(std::int64_t at) const { return {count[at], mean[at], squares[at]}; }
        void set(std::int64_t at, const Moment& moment) const {
            count[at] = moment.count;
            mean[at] = moment.mean;
            squares[at] = moment.squares;
        }
    };

private:
    [[nodiscard]] Columns columnsAt(const Box& box) const;

    const Fold* fold_;
    ReduceOp op_;
    Box input_;
    Strides strides_; ///< Along the input's axes.
    std::uint64_t size_ = 0;
    HostBytes memory_;
};

} // namespace h5prism::ops
