#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/datasets/views/cut_values.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/datasets/views/reference_reduction.hpp"
#include "engine/device/copy.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/gpu_recipe.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kTileValues = 1 << 20;

/// One cut, reduced again an element at a time.
class Recount {
public:
    static constexpr std::uint64_t kBytesPerCell = 2 * sizeof(ReferenceReduction);

    Recount(const CutValues& cut, const Job& job)
        : op_(cut.reductions().at(0).op),
          skipNan_(cut.skipsNan()),
          marksMissing_(cut.input().marksMissing() && op_ != ReduceOp::Count),
          strides_(rowMajorStrides(cut.extents())),
          re_(op_ == ReduceOp::Median ? 0 : elementCount(cut.extents())),
          im_(isComplex(cut.input().dtype()) ? re_.size() : 0) {
        for (const ReducedAxis& reduction : cut.reductions())
            strides_.insert(strides_.begin() + static_cast<std::ptrdiff_t>(reduction.axis), 0);
        if (op_ != ReduceOp::Median) return;
        medians_.resize(elementCount(cut.extents()));
        forEachCell(cut, job, [&](std::size_t cell, const PlainValues& shown, std::size_t i) {
            medians_[cell] = MedianCheck(shown.re[i]);
        });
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
                if (op_ == ReduceOp::Median) medians_[to].add(values.re[from]);
                else re_[to].add(op_, values.re[from], values.rest[from]);
                if (!im_.empty()) im_[to].add(op_, values.im[from]);
            }
        } while (advance(at, rows));
    }

    /// Compares with the values that the views show, and adds to the verdict so far.
    [[nodiscard]] Verdict judge(const CutValues& cut, const Job& job, Verdict verdict) const {
        const bool exact = isInteger(cut.values().dtype());
        forEachCell(cut, job, [&](std::size_t cell, const PlainValues& shown, std::size_t i) {
            ++verdict.compared;
            const bool isEmpty = op_ == ReduceOp::Median ? medians_[cell].isEmpty() : re_[cell].isEmpty();
            const bool hasNoValue = marksMissing_ && isEmpty;
            if (hasNoValue || shown.isMissing(i)) {
                verdict.wrong += hasNoValue == shown.isMissing(i) ? 0 : 1;
                return;
            }
            const long double real = static_cast<long double>(shown.re[i]) + shown.rest[i];
            bool right = isRight(real, expectedAt(cell), exact, verdict);
            if (!shown.im.empty())
                right = isRight(shown.im[i], expectedOf(im_[cell]), exact, verdict) && right;
            verdict.wrong += right ? 0 : 1;
        });
        return verdict;
    }

private:
    struct Expected {
        long double value = 0;
        double tolerance = 0;
    };

    /// Calls `visit(cell, shown, i)` for each cell, whose value is number `i` of those shown.
    template <class Visit>
    static void forEachCell(const CutValues& cut, const Job& job, const Visit& visit) {
        PlainValues shown;
        const Strides strides = rowMajorStrides(cut.extents());
        stream::TilePlan plan = cut.planFor(wholeBox(cut.extents()));
        plan.inOrder = true;
        stream::Pass(job).forEachTile(plan, [&](stream::PassTile& tile) {
            const Box& box = tile.box();
            shown.assign(cut.view(tile));
            Coordinates at(strides.size());
            for (std::size_t i = 0; i < shown.re.size(); ++i, advance(at, box.extents)) {
                std::size_t cell = 0;
                for (std::size_t axis = 0; axis < at.size(); ++axis)
                    cell += (box.origin[axis] + at[axis]) * strides[axis];
                visit(cell, shown, i);
            }
        });
    }

    [[nodiscard]] Expected expectedOf(const ReferenceReduction& tally) const {
        return {tally.value(op_), tally.tolerance(op_)};
    }

    /// Of a real result, or the real part of a complex one.
    [[nodiscard]] Expected expectedAt(std::size_t cell) const {
        if (op_ == ReduceOp::Median) return {medians_[cell].value()};
        const Expected real = expectedOf(re_[cell]);
        if (im_.empty() || (op_ != ReduceOp::Std && op_ != ReduceOp::Rms)) return real;
        const Expected imaginary = expectedOf(im_[cell]);
        return {std::sqrt(real.value * real.value + imaginary.value * imaginary.value),
                real.tolerance + imaginary.tolerance};
    }

    static bool isRight(long double shown, const Expected& expected, bool exact, Verdict& verdict) {
        if (shown == expected.value || (std::isnan(shown) && std::isnan(expected.value))) return true;
        const auto error = static_cast<double>(std::abs(shown - expected.value));
        verdict.largestError = std::isnan(error) ? HUGE_VAL : std::max(verdict.largestError, error);
        return !exact && error <= expected.tolerance;
    }

    ReduceOp op_;
    bool skipNan_;
    bool marksMissing_;
    /// These lead from an element of the array to the cell that it is reduced into.
    Strides strides_;
    std::vector<ReferenceReduction> re_;
    std::vector<ReferenceReduction> im_;
    std::vector<MedianCheck> medians_; ///< For a median, in place of those two.
};

std::vector<CutValues> reduceAsViewsDo(const std::vector<Cut>& cuts, const Job& job) {
    const Source& source = cuts[0].source;
    std::uint64_t cells = 0;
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
        cells += elementCount(cut.bounds().extents);
    }
    if (!stream::hasRoomForResult(checkedProduct(cells, Recount::kBytesPerCell), job)) {
        throw Error(Status::LimitExceeded,
                    fmt::format("The sums of {} are too large to verify in memory; choose a smaller region",
                                source.text()));
    }
    return valuesOfCuts(cuts, job.quiet());
}

std::vector<Recount> recount(stream::Array array, const std::vector<CutValues>& cuts,
                             const stream::Pass& pass) {
    // If the part is taken before reducing, separate code takes it again here. A GPU rounds it differently,
    // so a part that a GPU took is taken on that GPU again.
    std::optional<ComplexPart> part = cuts[0].partBeforeReducing();
    if (part && pass.device().isGpu() && isComplex(array.dtype())) {
        array = array.withPart(*part);
        part.reset();
    }
    std::vector<Recount> recounts;
    recounts.reserve(cuts.size());
    stream::TilePlan plan{.inputs = {array},
                          .tiles = array.chunks().joinedInRows(kTileValues),
                          .inOrder = true,
                          .scratchBytes = stream::bytesPerValue(3 * sizeof(double))};
    for (const CutValues& cut : cuts) {
        recounts.emplace_back(cut, pass.job().quiet());
        plan.heldBytes += elementCount(cut.extents()) * Recount::kBytesPerCell;
    }
    PlainValues values;
    pass.forEachTile(plan, [&](stream::PassTile& tile) {
        ConstTensor read = tile.read();
        HostTensor fromGpu;
        if (read.device.isGpu()) read = (fromGpu = device::copyToHost(read)).view();
        values.assign({read, array.missingMark()});
        if (part) values.takePart(*part);
        parallelFor(recounts.size(), availableThreads(),
                    [&](std::uint64_t i, unsigned /*worker*/) { recounts[i].add(tile.box(), values); });
    });
    return recounts;
}

} // namespace

Verdict verify(const std::vector<Cut>& cuts, const Job& job) {
    const Stopwatch stopwatch;
    if (cuts.empty()) return {};
    // Opened first, so that its check for a changed file covers the views' sums too.
    const stream::Array array =
        stream::viaLibhdf5(stream::Array::open(cuts[0].source).sliced(cuts[0].selection).withExactIntegers());
    const std::vector<CutValues> cutValues = reduceAsViewsDo(cuts, job);
    // The last bits of an expression's values depend on the device, so they come from the one that summed
    // them.
    const std::shared_ptr<const HeldReduction>& summed = cutValues[0].held();
    const Device device = summed && stream::recipeOf(array) ? summed->device : Device::cpu();
    std::vector<Recount> recounts;
    stream::Pass::run({.device = device}, job,
                      [&](const stream::Pass& pass) { recounts = recount(array, cutValues, pass); });

    Verdict verdict;
    for (std::size_t i = 0; i < recounts.size(); ++i) {
        verdict = cutValues[i].exactlyIfItFits(
            [&](const CutValues& cut) { return recounts[i].judge(cut, job.quiet(), verdict); });
    }
    verdict.seconds = stopwatch.seconds();
    return verdict;
}

} // namespace h5prism::datasets
