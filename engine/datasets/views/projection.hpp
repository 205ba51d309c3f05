#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/job.hpp"
#include "engine/core/records/picture.hpp"
#include "engine/core/status.hpp"
#include "engine/datasets/views/block.hpp"
#include "engine/stream/array.hpp"
#include "engine/stream/tile_reader.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace h5prism::datasets {

/// All the values of a projection, and what they took.
struct Folded {
    std::shared_ptr<const HostTensor> values;
    Device device;
    double seconds = 0;
    std::vector<std::string> notes;
    MissingMark missing{};
};

struct WalkOptions {
    /// A block whose strides are all 0 may be of any size.
    bool joinUnwritten = true;
    /// One block at a time, on the calling thread, and none of them joined.
    bool inOrder = false;
};

/// The values of a cut, of any size: read from the file, or folded a block at a time, or folded
/// whole and held in memory. Its coordinates start at 0. Integers stay integers where some are missing.
class Projection {
public:
    /// Reads boxes on one thread.
    class Reader {
    public:
        Reader(const Projection& projection, const Job& job) : projection_(projection), job_(job) {}
        /// With any strides, and valid until the next call.
        [[nodiscard]] Block view(const Box& box);

    private:
        const Projection& projection_;
        const Job& job_;
        std::optional<stream::TileReader> stored_;
        Folded folded_;
    };

    using Visitor = std::function<void(const Box& box, const Block& values, unsigned worker)>;

    /// `source` is the array that the cut's source names. Holds what an earlier request folded.
    Projection(const stream::Array& source, const Cut& cut, const Job& job);

    [[nodiscard]] const Extents& extents() const { return extents_; }
    /// What is folded: the values that the cut selects, or their part if that is taken first.
    [[nodiscard]] const stream::Array& array() const { return array_; }
    /// Of the values that the cut selects, in their own type.
    [[nodiscard]] std::uint64_t sourceBytes() const {
        return checkedProduct(elementCount(array_.extents()), valueBytes_);
    }
    /// What a result should say about its values.
    [[nodiscard]] std::vector<std::string> notes() const { return held_ ? held_->notes : array_.notes(); }
    /// With the axes of `array()`.
    [[nodiscard]] const std::vector<ReducedAxis>& folds() const { return folds_; }
    [[nodiscard]] std::optional<ComplexPart> partBeforeFolding() const { return partBeforeFolding_; }
    /// The part that is still to be taken of its values; Real if they are shown as they are.
    [[nodiscard]] ComplexPart part() const { return part_; }
    /// The values of a block as they are shown.
    template <class Real>
    [[nodiscard]] std::span<const Real> realValues(const Block& block, HostBytes& scratch) const {
        return block.reals<Real>(part_, scratch);
    }
    [[nodiscard]] bool skipsNan() const { return skipNan_; }
    /// Tells apart any two projections. Empty if nothing about this one may be remembered.
    [[nodiscard]] const std::string& key() const { return key_; }

    /// The folded values, if they are in memory.
    [[nodiscard]] const std::shared_ptr<const Folded>& held() const { return held_; }
    /// Whether one call of sum() can make all its values, and they are few enough to hold.
    [[nodiscard]] bool canBeHeld(const Job& job) const;
    void hold(std::shared_ptr<const Folded> folded) { held_ = std::move(folded); }
    /// Keeps the held values for later projections of the same cut.
    void remember(const Job& job) const;

    /// Visits the blocks of `box` side by side, and returns those that are damaged or missing.
    std::vector<Hole> forEachBlock(const Box& box, const Job& job, const Visitor& visit,
                                   WalkOptions options = {}) const;

private:
    class Walk;

    [[nodiscard]] Tiling grain() const;
    [[nodiscard]] Tiling blocks(const Job& job) const;
    [[nodiscard]] Folded fold(const Box& box, const Job& job) const;

    stream::Array array_;
    std::size_t valueBytes_;
    std::optional<ComplexPart> partBeforeFolding_;
    ComplexPart part_ = ComplexPart::Real;
    std::vector<ReducedAxis> folds_;
    Axes kept_;
    Extents extents_;
    bool skipNan_;
    std::string key_;
    std::shared_ptr<const Folded> held_;
};

/// Whether an error concerns some stored values only, so that a view can go on without them.
[[nodiscard]] bool leavesHole(Status status);
/// The share of the job's budget for what views remember, and for any one block of theirs.
[[nodiscard]] std::uint64_t viewBudget(const Job& job);

} // namespace h5prism::datasets
