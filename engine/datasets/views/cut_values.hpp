#pragma once

#include "engine/core/records/picture.hpp"
#include "engine/datasets/reduced_array.hpp"
#include "engine/datasets/views/marked_values.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {

/// A cut's reduced values in memory, and what computing them took.
struct HeldReduction {
    stream::Array values;
    Device device;
    double seconds = 0;
    std::vector<std::string> notes;
};

/// A cut as arrays: what it selects, and what is shown of that. Integers stay integers where some are
/// missing.
class CutValues {
public:
    /// `source` is the array that the cut's source names. It holds what an earlier request reduced.
    CutValues(const stream::Array& source, const Cut& cut, const Job& job);

    /// The values that are shown, before their part is taken. Their coordinates start at 0. Unless the values
    /// are held, reading a box of a reduction computes that box, and may throw SumDoesNotFit.
    [[nodiscard]] const stream::Array& values() const { return held_ ? held_->values : computed_; }
    [[nodiscard]] const Extents& extents() const { return computed_.extents(); }
    /// The part that is still to be taken of those values; Real if they are shown as they are.
    [[nodiscard]] ComplexPart part() const { return part_; }
    /// What a result should say about them.
    [[nodiscard]] std::vector<std::string> notes() const { return held_ ? held_->notes : input_.notes(); }

    /// What is reduced: the values that the cut selects, or their part if that is taken first.
    [[nodiscard]] const stream::Array& input() const { return input_; }
    /// The size of the values that the cut selects, in their own type.
    [[nodiscard]] std::uint64_t sourceBytes() const {
        return checkedProduct(elementCount(input_.extents()), valueBytes_);
    }
    /// The reductions, whose axes are those of `input()`.
    [[nodiscard]] const std::vector<ReducedAxis>& reductions() const { return reductions_; }
    [[nodiscard]] std::optional<ComplexPart> partBeforeReducing() const { return partBeforeReducing_; }
    [[nodiscard]] bool skipsNan() const { return skipNan_; }

    /// The same cut, with its sums of integers as float64.
    [[nodiscard]] CutValues rounded() const;
    /// What `work(cut)` gives for this cut, or for the rounded one if a sum turns out not to fit.
    template <class Work>
    auto exactlyIfItFits(const Work& work) const {
        try {
            return work(*this);
        } catch (const SumDoesNotFit&) {
            return work(rounded());
        }
    }

    /// The key of these values in the cache. It is empty if they must not be cached.
    [[nodiscard]] std::string key() const;
    [[nodiscard]] const std::shared_ptr<const HeldReduction>& held() const { return held_; }
    /// Whether one call of sum() can make all the values, and they are few enough to hold.
    [[nodiscard]] bool canBeHeld() const;
    void hold(std::shared_ptr<const HeldReduction> reduction) { held_ = std::move(reduction); }
    /// Keeps the held values for later requests of the same cut.
    void remember() const;

    /// Plans a pass over a box of the values. What cannot be read is listed in `holes`. If that is null, the
    /// pass fails instead.
    [[nodiscard]] stream::TilePlan planFor(const Box& box, std::vector<Hole>* holes = nullptr) const;
    /// The same, where unwritten storage comes as one tile of any size, whose strides are all 0.
    [[nodiscard]] stream::TilePlan joiningPlanFor(const Box& box, std::vector<Hole>* holes = nullptr) const;
    /// The values of one tile of such a pass.
    [[nodiscard]] MarkedValues view(stream::PassTile& tile, std::size_t input = 0) const {
        return {tile.view(input), values().missingMark()};
    }

private:
    void reduce(IntegerSums sums);

    stream::Array input_;
    stream::Array computed_;
    std::size_t valueBytes_;
    std::optional<ComplexPart> partBeforeReducing_;
    ComplexPart part_ = ComplexPart::Real;
    std::vector<ReducedAxis> reductions_;
    bool skipNan_;
    DeviceChoice device_;
    std::uint64_t mostHeldCells_;
    std::shared_ptr<const HeldReduction> held_;
};

} // namespace h5prism::datasets
