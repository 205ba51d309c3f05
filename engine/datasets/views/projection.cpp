#include "engine/datasets/views/projection.hpp"

#include "engine/core/error.hpp"
#include "engine/core/lru_cache.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/progress_meter.hpp"
#include "engine/datasets/masked_result.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/ops/reduce/missing_counts.hpp"
#include "engine/ops/reduce/totals.hpp"
#include "engine/stream/missing_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kWidestElement = 16;
constexpr std::uint64_t kHeldBlockElements = 1 << 16;
/// Past this many holes, or pieces to look for them in, the values count as unreadable.
constexpr std::uint64_t kMaxHoles = 1 << 16;
/// A box of more blocks is first cut into a few parts, some of which may be unwritten.
constexpr std::uint64_t kBlocksAtOnce = 1 << 12;

LruCache<std::string, Folded>& remembered() {
    static LruCache<std::string, Folded> cache;
    return cache;
}

/// Takes the last run of folds with one operation off `folds`.
std::pair<Axes, ReduceOp> takeLastRun(std::vector<ReducedAxis>& folds) {
    const ReduceOp op = folds.back().op;
    Axes axes;
    for (; !folds.empty() && folds.back().op == op; folds.pop_back())
        axes.insert(axes.begin(), folds.back().axis);
    return {axes, op};
}

/// The bits of the value that changes nothing in an operation.
std::uint64_t neutralBits(DType dtype, ReduceOp op) {
    std::uint64_t bits = 0;
    visitDType(dtype, [&]<class T>(TypeTag<T>) {
        if constexpr (std::is_arithmetic_v<T>) {
            using Limits = std::numeric_limits<T>;
            T neutral = op == ReduceOp::Min ? Limits::max() : Limits::lowest();
            if constexpr (Limits::has_infinity) neutral = std::copysign(Limits::infinity(), neutral);
            if (op == ReduceOp::Min || op == ReduceOp::Max) std::memcpy(&bits, &neutral, sizeof neutral);
        }
    });
    return bits;
}

/// Folds what an earlier fold left, in its place.
void foldAgain(HostTensor& values, MissingMark& missing, const Axes& axes, ops::ReductionOptions rule,
               const Job& job) {
    const std::vector<std::uint8_t> flags = Block{std::as_const(values).view(), missing}.missingFlags();
    const ConstTensor flagged{TensorDescriptor::rowMajor(DType::UInt8, values.extents()), flags.data()};
    std::optional<ops::MissingCounts> counts;
    if (missing) {
        stream::replaceFlagged(static_cast<std::byte*>(values.view().data), byteSize(values.dtype()),
                               flags.size(), flags.data(), neutralBits(values.dtype(), rule.op));
        // To the counts, values that are missing here and there are a mask over all axes.
        counts.emplace(values.extents(), std::vector<Axes>{axes}).setFixedMask(flagged);
        rule.skipNan = false;
    }
    ops::Totals totals(values.dtype(), values.extents(), {axes}, rule, counts ? &*counts : nullptr);
    do {
        totals.add(
            {.grain = tileInRows(values.extents(), kHeldBlockElements),
             .view = [&](const Box& tile, unsigned) -> ConstTensor { return values.view().sliced(tile); },
             .workers = [](std::uint64_t) { return availableThreads(); },
             .budget = viewBudget(job),
             .missing = [](unsigned) { return std::optional<ConstTensor>(); }});
    } while (totals.needsSecondPass());
    ops::Totals::Result result = std::move(totals.finish(true)[0]);
    missing = markCells(result.values, result.empty, {});
    values = std::move(result.values);
}

} // namespace

bool leavesHole(Status status) {
    return status == Status::Damaged || status == Status::ReadFailed || status == Status::MissingFilter ||
           status == Status::MissingSource;
}

std::uint64_t viewBudget(const Job& job) { return std::min<std::uint64_t>(job.hostBudget() / 4, 512 << 20); }

Projection::Projection(const stream::Array& source, const Cut& cut, const Job& job)
    : array_(source.sliced(cut.selection).withExactIntegers()),
      valueBytes_(byteSize(source.valueType())),
      skipNan_(cut.skipNan) {
    const bool takesPart =
        isComplex(array_.dtype()) || (cut.part == ComplexPart::Abs && !isUnsigned(array_.dtype()));
    if (takesPart && cut.partFirst && !cut.folds.empty()) {
        partBeforeFolding_ = cut.part;
        array_ = array_.withPart(cut.part);
    } else if (takesPart) {
        part_ = cut.part;
    }
    key_ = array_.key();
    std::string folding =
        fmt::format("\n{} {}", job.settings.device ? job.settings.device->name() : "auto", skipNan_);
    std::size_t axis = 0;
    for (std::size_t sourceAxis = 0; sourceAxis < cut.selection.size(); ++sourceAxis) {
        if (cut.selection[sourceAxis].dropped) continue;
        const auto found = std::ranges::find(cut.folds, sourceAxis, &ReducedAxis::axis);
        if (found == cut.folds.end()) {
            kept_.push_back(axis);
            extents_.push_back(array_.extents()[axis]);
        } else {
            folds_.push_back({axis, found->op});
            folding += fmt::format(" {} {}", axis, reduceOpName(found->op));
        }
        ++axis;
    }
    if (key_.empty()) return;
    key_ += folding;
    held_ = remembered().find(key_);
}

bool Projection::canBeHeld(const Job& job) const {
    const auto differs = [this](const ReducedAxis& other) { return other.op != folds_.front().op; };
    return !folds_.empty() && std::ranges::none_of(folds_, differs) &&
           elementCount(extents_) <= viewBudget(job) / kWidestElement;
}

void Projection::remember(const Job& job) const {
    if (!key_.empty())
        remembered().insert(key_, held_, held_->values->bytes().size() + key_.size(), viewBudget(job));
}

Tiling Projection::grain() const {
    const Tiling stored = array_.grain();
    const Box first = stored[0];
    Extents cell;
    Coordinates phase;
    for (const std::size_t axis : kept_) {
        cell.push_back(stored.cell()[axis]);
        phase.push_back(stored.cell()[axis] - first.extents[axis]);
    }
    return {extents_, cell, phase};
}

Tiling Projection::blocks(const Job& job) const {
    if (held_) return tileInRows(extents_, kHeldBlockElements);
    if (folds_.empty()) return array_.tiles();
    // The axes of later folds are still there after the first.
    std::vector<ReducedAxis> later = folds_;
    takeLastRun(later);
    std::uint64_t room = viewBudget(job) / 4 / kWidestElement;
    for (const ReducedAxis& each : later) room /= std::max<std::uint64_t>(array_.extents()[each.axis], 1);
    if (room == 0) {
        throw Error(Status::LimitExceeded,
                    fmt::format("Cannot mix operations over ranges this long in {}", array_.name()));
    }
    if (array_.bytes() == 0) return tileInRows(extents_, room);
    const Tiling joined = grain().joinedInRows(room);
    return elementCount(joined.tileExtents()) <= room ? joined : tileInRows(extents_, room);
}

Folded Projection::fold(const Box& box, const Job& job) const {
    Selection selection = selectAll(array_.extents());
    for (std::size_t axis = 0; axis < kept_.size(); ++axis)
        selection[kept_[axis]] = {box.origin[axis], box.extents[axis]};
    std::vector<ReducedAxis> left = folds_;
    const auto [axes, op] = takeLastRun(left);
    Sums sums =
        sum(array_.sliced(selection), {.axisSets = {axes}, .op = op, .skipNan = skipNan_}, job.quiet());
    HostTensor values = std::move(sums.results[0]);
    MissingMark missing = sums.missingMarks[0];
    while (!left.empty()) {
        const auto [nextAxes, nextOp] = takeLastRun(left);
        foldAgain(values, missing, nextAxes, {nextOp, skipNan_}, job);
    }
    return {.values = std::make_shared<const HostTensor>(std::move(values)), .missing = missing};
}

Block Projection::Reader::view(const Box& box) {
    if (const auto& held = projection_.held_) return {held->values->view().sliced(box), held->missing};
    if (!projection_.folds_.empty()) {
        folded_ = {};
        folded_ = projection_.fold(box, job_);
        return {folded_.values->view(), folded_.missing};
    }
    if (!stored_) stored_.emplace(projection_.array_, job_);
    return {stored_->view(box), projection_.array_.missingMark()};
}

class Projection::Walk {
public:
    Walk(const Projection& projection, const Box& box, const Job& job, const Visitor& visit,
         WalkOptions options)
        : projection_(projection),
          visit_(visit),
          blocks_(projection.blocks(job)),
          joinUnwritten_(options.joinUnwritten && !options.inOrder && projection.folds_.empty()),
          meter_(job, elementCount(box.extents)) {
        unsigned threads = availableThreads();
        if (projection.folds_.empty()) {
            const std::uint64_t widened = elementCount(blocks_.tileExtents()) * sizeof(double);
            threads = stream::affordableReaders(projection.array_, job, widened);
        } else if (!projection.held_) {
            threads = 1; // Folding a block takes all cores by itself.
        }
        if (options.inOrder) threads = 1;
        for (unsigned worker = 0; worker < threads; ++worker) readers_.emplace_back(projection, job);
    }

    void through(const Box& box) {
        if (joinUnwritten_ && projection_.array_.isUnwritten(box) && readers_[0].view(box).isUniform())
            return visitBlock(box, 0);
        const Tiling blocks = blocks_.within(box);
        if (joinUnwritten_ && blocks.size() > kBlocksAtOnce) {
            const Tiling parts = blocks.joinedInCubes(elementCount(box.extents) / 16);
            for (std::uint64_t index = 0; index < parts.size(); ++index)
                through(placeWithin(box, parts[index]));
            return;
        }
        parallelFor(blocks.size(), static_cast<unsigned>(readers_.size()),
                    [&](std::uint64_t index, unsigned worker) {
                        visitBlock(placeWithin(box, blocks[index]), worker);
                    });
    }

    [[nodiscard]] std::vector<Hole> holes() && {
        std::ranges::sort(holes_, {}, [](const Hole& hole) { return hole.box.origin; });
        return std::move(holes_);
    }

private:
    void visitBlock(const Box& box, unsigned worker) {
        try {
            visit_(box, readers_[worker].view(box), worker);
        } catch (const Error& error) {
            if (!leavesHole(error.status())) throw;
            const Tiling pieces = projection_.grain().within(box);
            if (pieces.size() > kMaxHoles) throw;
            if (pieces.size() > 1) {
                for (std::uint64_t index = 0; index < pieces.size(); ++index)
                    visitBlock(placeWithin(box, pieces[index]), worker);
                return;
            }
            const std::scoped_lock lock(mutex_);
            if (holes_.size() == kMaxHoles) throw;
            holes_.push_back({box, error.what(), error.status()});
        }
        meter_.add(elementCount(box.extents));
    }

    const Projection& projection_;
    const Visitor& visit_;
    Tiling blocks_;
    bool joinUnwritten_;
    ProgressMeter meter_;
    std::vector<Reader> readers_;
    std::mutex mutex_;
    std::vector<Hole> holes_;
};

std::vector<Hole> Projection::forEachBlock(const Box& box, const Job& job, const Visitor& visit,
                                           WalkOptions options) const {
    checkSelection(selectBox(box), extents_);
    if (elementCount(box.extents) == 0) return {};
    Walk walk(*this, box, job, visit, options);
    walk.through(box);
    if (!held_) array_.requireUnchanged();
    return std::move(walk).holes();
}

} // namespace h5prism::datasets
