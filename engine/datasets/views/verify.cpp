#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/datasets/views/cut_values.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/datasets/views/reference_reduction.hpp"
#include "engine/stream/array_internals.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kTileValues = 1 << 20;

/// One cut, reduced again an element at a time.
class Recount {
public:
    explicit Recount(const CutValues& cut)
        : op_(cut.reductions().at(0).op),
          skipNan_(cut.skipsNan()),
          marksMissing_(cut.input().marksMissing()),
          strides_(rowMajorStrides(cut.extents())),
          re_(elementCount(cut.extents())),
          im_(isComplex(cut.input().dtype()) ? re_.size() : 0) {
        for (const ReducedAxis& reduction : cut.reductions())
            strides_.insert(strides_.begin() + static_cast<std::ptrdiff_t>(reduction.axis), 0);
    }

    void add(const Box& tile, const PlainValues& values) {
        Extents rows = tile.extents;
        const std::uint64_t length = std::exchange(rows.back(), 1);
        Coordinates at(rows.size());
        std::size_t from = 0;
        do {
            std::size_t to = 0;
            for (std::size_t axis = 0; axis < at.size(); ++axis)
                to += (tile.origin[axis] + at[axis]) * strides_[axis];
            for (const std::size_t end = from + length; from < end; ++from, to += strides_.back()) {
                if (values.isLeftOut(from, skipNan_)) continue;
                re_[to].add(op_, values.re[from], values.rest[from]);
                if (!im_.empty()) im_[to].add(op_, values.im[from]);
            }
        } while (advance(at, rows));
    }

    /// Compares with the values that the views show, and adds to the verdict so far.
    [[nodiscard]] Verdict judge(const CutValues& cut, const Job& job, Verdict verdict) const {
        PlainValues shown;
        const Strides strides = rowMajorStrides(cut.extents());
        stream::TilePlan plan = cut.planFor(wholeBox(cut.extents()));
        plan.inOrder = true;
        stream::Pass(job).forEachTile(plan, [&](stream::PassTile& tile) {
            const Box& box = tile.box();
            shown.assign(cut.view(tile));
            Coordinates at(strides.size());
            for (std::size_t i = 0; i < shown.re.size(); ++i, advance(at, box.extents)) {
                std::size_t to = 0;
                for (std::size_t axis = 0; axis < at.size(); ++axis)
                    to += (box.origin[axis] + at[axis]) * strides[axis];
                ++verdict.compared;
                const bool hasNoValue = marksMissing_ && re_[to].isEmpty();
                if (hasNoValue || shown.isMissing(i)) {
                    verdict.wrong += hasNoValue == shown.isMissing(i) ? 0 : 1;
                    continue;
                }
                const bool exact = isInteger(cut.values().dtype());
                bool right =
                    isRight(static_cast<long double>(shown.re[i]) + shown.rest[i], re_[to], exact, verdict);
                if (!im_.empty()) right = isRight(shown.im[i], im_[to], exact, verdict) && right;
                verdict.wrong += right ? 0 : 1;
            }
        });
        return verdict;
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
    /// These lead from an element of the array to the cell that it is reduced into.
    Strides strides_;
    std::vector<ReferenceReduction> re_;
    std::vector<ReferenceReduction> im_;
};

std::vector<CutValues> reduceAsViewsDo(const std::vector<Cut>& cuts, const Job& job) {
    const Source& source = cuts[0].source;
    std::uint64_t room = stream::Pass(job).memory() / (2 * sizeof(ReferenceReduction));
    for (const Cut& cut : cuts) {
        const auto otherOp = [&](const ReducedAxis& reduction) { return reduction.op != cut.folds[0].op; };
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
    return valuesOfCuts(cuts, job.quiet());
}

} // namespace

Verdict verify(const std::vector<Cut>& cuts, const Job& job) {
    const Stopwatch stopwatch;
    if (cuts.empty()) return {};
    // Opened first, so that its check for a changed file covers the views' sums too.
    const stream::Array array =
        stream::viaLibhdf5(stream::Array::open(cuts[0].source).sliced(cuts[0].selection).withExactIntegers());
    const std::vector<CutValues> cutValues = reduceAsViewsDo(cuts, job);
    std::vector<Recount> recounts(cutValues.begin(), cutValues.end());
    // A part that is taken first is taken here too, by other code.
    const std::optional<ComplexPart> part = cutValues[0].partBeforeReducing();
    stream::TilePlan plan{.inputs = {array},
                          .tiles = array.chunks().joinedInRows(kTileValues),
                          .inOrder = true,
                          .scratchBytes = stream::bytesPerValue(3 * sizeof(double))};
    for (const CutValues& cut : cutValues)
        plan.heldBytes += elementCount(cut.extents()) * sizeof(ReferenceReduction);
    PlainValues values;
    stream::Pass(job).forEachTile(plan, [&](stream::PassTile& tile) {
        values.assign({tile.read(), array.missingMark()});
        if (part) values.takePart(*part);
        parallelFor(recounts.size(), availableThreads(),
                    [&](std::uint64_t i, unsigned /*worker*/) { recounts[i].add(tile.box(), values); });
    });

    Verdict verdict;
    for (std::size_t i = 0; i < recounts.size(); ++i) {
        verdict = cutValues[i].exactlyIfItFits(
            [&](const CutValues& cut) { return recounts[i].judge(cut, job.quiet(), verdict); });
    }
    verdict.seconds = stopwatch.seconds();
    return verdict;
}

} // namespace h5prism::datasets
