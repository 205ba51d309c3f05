#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/progress_meter.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/datasets/views/projection.hpp"
#include "engine/datasets/views/reference_reduction.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kSlabElements = 1 << 20;

/// One projection, folded again an element at a time.
class Recount {
public:
    explicit Recount(const Projection& projection)
        : op_(projection.folds().at(0).op),
          skipNan_(projection.skipsNan()),
          marksMissing_(projection.array().marksMissing()),
          strides_(rowMajorStrides(projection.extents())),
          re_(elementCount(projection.extents())),
          im_(isComplex(projection.array().dtype()) ? re_.size() : 0) {
        for (const ReducedAxis& fold : projection.folds())
            strides_.insert(strides_.begin() + static_cast<std::ptrdiff_t>(fold.axis), 0);
    }

    void add(const Box& slab, const PlainValues& values) {
        Extents rows = slab.extents;
        const std::uint64_t length = std::exchange(rows.back(), 1);
        Coordinates at(rows.size());
        std::size_t from = 0;
        do {
            std::size_t to = 0;
            for (std::size_t axis = 0; axis < at.size(); ++axis)
                to += (slab.origin[axis] + at[axis]) * strides_[axis];
            for (const std::size_t end = from + length; from < end; ++from, to += strides_.back()) {
                if (values.isLeftOut(from, skipNan_)) continue;
                re_[to].add(op_, values.re[from], values.rest[from]);
                if (!im_.empty()) im_[to].add(op_, values.im[from]);
            }
        } while (advance(at, rows));
    }

    /// Compares with the values that the views show.
    void judge(const Projection& projection, const Job& job, Verdict& verdict) const {
        PlainValues shown;
        const Strides strides = rowMajorStrides(projection.extents());
        const auto compare = [&](const Box& block, const Block& values, unsigned /*worker*/) {
            shown.assign(values);
            Coordinates at(strides.size());
            for (std::size_t i = 0; i < shown.re.size(); ++i, advance(at, block.extents)) {
                std::size_t to = 0;
                for (std::size_t axis = 0; axis < at.size(); ++axis)
                    to += (block.origin[axis] + at[axis]) * strides[axis];
                ++verdict.compared;
                const bool hasNoValue = marksMissing_ && re_[to].isEmpty();
                if (hasNoValue || shown.isMissing(i)) {
                    verdict.wrong += hasNoValue == shown.isMissing(i) ? 0 : 1;
                    continue;
                }
                const bool exact = isInteger(values.dtype());
                bool right =
                    isRight(static_cast<long double>(shown.re[i]) + shown.rest[i], re_[to], exact, verdict);
                if (!im_.empty()) right = isRight(shown.im[i], im_[to], exact, verdict) && right;
                verdict.wrong += right ? 0 : 1;
            }
        };
        const auto holes =
            projection.forEachBlock(wholeBox(projection.extents()), job, compare, {.inOrder = true});
        if (!holes.empty()) throw Error(Status::ReadFailed, holes[0].reason);
    }

private:
    bool isRight(long double shown, const ReferenceReduction& tally, bool exact, Verdict& verdict) const {
        const long double expected = tally.value(op_);
        if (shown == expected || (std::isnan(shown) && std::isnan(expected))) return true;
        const auto error = static_cast<double>(std::abs(shown - expected));
        verdict.largestError = std::isnan(error) ? HUGE_VAL : std::max(verdict.largestError, error);
        return !exact && error <= tally.tolerance(op_);
    }

    ReduceOp op_;
    bool skipNan_;
    bool marksMissing_;
    Strides strides_; ///< From an element of the array to its tally.
    std::vector<ReferenceReduction> re_;
    std::vector<ReferenceReduction> im_;
};

std::vector<Projection> foldAsViewsDo(const std::vector<Cut>& cuts, const Job& job) {
    const Source& source = cuts[0].source;
    std::uint64_t room = job.hostBudget() / (2 * sizeof(ReferenceReduction));
    for (const Cut& cut : cuts) {
        const auto otherOp = [&](const ReducedAxis& fold) { return fold.op != cut.folds[0].op; };
        if (cut.source != source || cut.selection != cuts[0].selection || cut.folds.empty() ||
            cut.partFirst != cuts[0].partFirst || (cut.partFirst && cut.part != cuts[0].part) ||
            std::ranges::any_of(cut.folds, otherOp)) {
            throw Error(
                Status::InvalidArgument,
                fmt::format("The cuts of {} to verify must fold the same values, each by one operation",
                            source.text()));
        }
        const Box bounds = cut.bounds();
        if (elementCount(bounds.extents) > room) {
            throw Error(
                Status::LimitExceeded,
                fmt::format("The sums of {} are too large to verify in memory; choose a smaller region",
                            source.text()));
        }
        room -= elementCount(bounds.extents);
    }
    return project(cuts, job.quiet());
}

} // namespace

Verdict verify(const std::vector<Cut>& cuts, const Job& job) {
    const Stopwatch stopwatch;
    if (cuts.empty()) return {};
    const std::vector<Projection> projections = foldAsViewsDo(cuts, job);
    std::vector<Recount> recounts(projections.begin(), projections.end());
    // A part that is taken first is taken here too, by other code.
    const std::optional<ComplexPart> part = projections[0].partBeforeFolding();
    const stream::Array array =
        stream::Array::open(cuts[0].source).sliced(cuts[0].selection).withExactIntegers().viaLibhdf5();
    const Tiling slabs = array.grain().joinedInRows(kSlabElements);
    stream::TileReader reader(array, job);
    ProgressMeter meter(job, array.bytes());
    PlainValues values;
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        const Box slab = slabs[index];
        const std::uint64_t count = elementCount(slab.extents);
        values.assign({reader.read(slab), array.missingMark()});
        if (part) values.takePart(*part);
        parallelFor(recounts.size(), availableThreads(),
                    [&](std::uint64_t i, unsigned /*worker*/) { recounts[i].add(slab, values); });
        meter.add(count * byteSize(array.dtype()));
    }

    Verdict verdict;
    for (std::size_t i = 0; i < recounts.size(); ++i) recounts[i].judge(projections[i], job.quiet(), verdict);
    array.requireUnchanged();
    verdict.seconds = stopwatch.seconds();
    return verdict;
}

} // namespace h5prism::datasets
