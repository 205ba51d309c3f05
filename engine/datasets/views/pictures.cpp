#include "engine/datasets/views/pictures.hpp"

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/datasets/views/one_picture.hpp"
#include "engine/datasets/views/reference_reduction.hpp"
#include "engine/stream/gpu_recipe.hpp"

#include <algorithm>
#include <numeric>

namespace h5prism::datasets {
namespace {

class PictureTaker {
public:
    PictureTaker(const std::vector<PictureQuery>& queries, const PictureOptions& options, const Job& job)
        : queries_(queries), options_(options), job_(job), quiet_(job.quiet()) {
        std::optional<stream::Array> source;
        for (std::size_t i = 0; i < queries.size(); ++i) {
            if (i == 0 || queries[i].cut.source != queries[i - 1].cut.source)
                source = stream::Array::open(queries[i].cut.source);
            cutValues_.emplace_back(*source, queries[i].cut, job);
        }
        made_.pictures.resize(queries.size());
    }

    std::vector<CutValues> valuesOfCuts() && {
        reduceAll();
        return std::move(cutValues_);
    }

    Pictures take() && {
        reduceAll();
        for (const CutValues& values : cutValues_) note(values.notes());
        takeHeld(true);
        for (std::size_t i = 0; i < queries_.size(); ++i) {
            if (!cutValues_[i].held()) takeStreaming(i);
        }
        allowForCancellation();
        return std::move(made_);
    }

private:
    /// The last bits of an expression's values depend on the device, so its totals agree only if one made
    /// them all.
    void forgetMixedSums() {
        const auto first =
            std::ranges::find_if(cutValues_, [](const CutValues& cut) { return cut.held() != nullptr; });
        if (first == cutValues_.end() || !stream::recipeOf(first->input())) return;
        bool isMixed = false;
        for (std::size_t i = 0; i < cutValues_.size(); ++i) {
            const auto& held = cutValues_[i].held();
            isMixed |= held ? held->device != first->held()->device : isWorthHolding(i);
        }
        if (!isMixed) return;
        for (CutValues& cut : cutValues_) cut.hold(nullptr);
    }

    void reduceAll() {
        forgetMixedSums();
        std::vector<bool> tried(queries_.size());
        for (std::size_t i = 0; i < queries_.size(); ++i) {
            if (tried[i] || !isWorthHolding(i)) continue;
            const std::vector<std::size_t> group = sharingPassWith(i);
            for (const std::size_t member : group) tried[member] = true;
            reduceTogether(group);
        }
    }

    void note(const std::vector<std::string>& notes) {
        for (const std::string& text : notes) {
            if (std::ranges::find(made_.notes, text) == made_.notes.end()) made_.notes.push_back(text);
        }
    }

    /// A request for a small box reduces only that box.
    [[nodiscard]] bool isWorthHolding(std::size_t i) const {
        const CutValues& values = cutValues_[i];
        return !values.held() && values.canBeHeld() &&
               (queries_[i].total ||
                elementCount(queries_[i].box.extents) >= elementCount(values.extents()) / 4);
    }

    [[nodiscard]] std::vector<std::size_t> sharingPassWith(std::size_t first) const {
        const Cut& model = queries_[first].cut;
        std::vector<std::size_t> group;
        for (std::size_t i = 0; i < queries_.size(); ++i) {
            const Cut& cut = queries_[i].cut;
            if (cut.source != model.source || cut.selection != model.selection ||
                cut.skipNan != model.skipNan)
                continue;
            const CutValues& values = cutValues_[i];
            if (values.partBeforeReducing() != cutValues_[first].partBeforeReducing()) continue;
            const bool sameOp = !cut.folds.empty() && cut.folds[0].op == model.folds[0].op;
            if (sameOp && !values.held() && (cut.folds == model.folds || isWorthHolding(i)))
                group.push_back(i);
        }
        return group;
    }

    void reduceTogether(const std::vector<std::size_t>& group) {
        const CutValues& model = cutValues_[group[0]];
        SumOptions summing{.op = model.reductions()[0].op, .skipNan = model.skipsNan(), .repeated = true};
        std::vector<std::size_t> resultOf;
        for (const std::size_t member : group) {
            Axes axes;
            for (const ReducedAxis& reduction : cutValues_[member].reductions())
                axes.push_back(reduction.axis);
            resultOf.push_back(std::ranges::find(summing.axisSets, axes) - summing.axisSets.begin());
            if (resultOf.back() == summing.axisSets.size()) summing.axisSets.push_back(axes);
        }
        const Stopwatch stopwatch;
        const auto holdAll = [&](const Sums& sums, const auto& valuesAt) {
            const double seconds = stopwatch.seconds();
            std::vector<std::shared_ptr<const HeldReduction>> results;
            results.reserve(sums.results.size());
            for (std::size_t at = 0; at < sums.results.size(); ++at)
                results.push_back(std::make_shared<HeldReduction>(
                    HeldReduction{stream::Array::of(valuesAt(at), sums.missingMarks[at]).withExactIntegers(),
                                  sums.device, seconds, sums.notes}));
            for (std::size_t i = 0; i < group.size(); ++i) cutValues_[group[i]].hold(results[resultOf[i]]);
        };
        std::function<void(const Sums&)> onPartial;
        if (options_.onPartial) {
            onPartial = [&](const Sums& sums) {
                // The array is borrowed for as long as this call lasts.
                holdAll(sums, [&](std::size_t at) { return sums.results[at].view(); });
                takeHeld(false);
                for (const std::size_t member : group) cutValues_[member].hold(nullptr);
                options_.onPartial(made_);
            };
        }

        Sums sums;
        try {
            sums = sum(model.input(), summing, job_, onPartial);
        } catch (const Error& error) {
            if (stream::leavesHole(error.status())) return; // Reducing tile by tile will find where.
            throw;
        }
        holdAll(sums, [&](std::size_t at) { return std::move(sums.results[at]); });
        if (!options_.remember) return;
        for (const std::size_t member : group) cutValues_[member].remember();
    }

    void takeHeld(bool finished) {
        std::vector<std::size_t> held;
        for (std::size_t i = 0; i < queries_.size(); ++i) {
            const std::shared_ptr<const HeldReduction>& reduction = cutValues_[i].held();
            if (!reduction) continue;
            held.push_back(i);
            made_.device = reduction->device;
            made_.seconds = reduction->seconds;
            made_.bytes = cutValues_[i].sourceBytes();
        }
        parallelFor(held.size(), availableThreads(), [&](std::uint64_t index, unsigned /*worker*/) {
            PictureQuery query = queries_[held[index]];
            query.total = query.total && finished;
            made_.pictures[held[index]] = takePicture(cutValues_[held[index]], query, quiet_);
        });
    }

    /// A total's tolerance is computed from the sums that it adds up. If values cancel along every axis,
    /// those sums are small and the tolerance is too tight. So when totals disagree, another pass adds up the
    /// magnitudes of the values themselves.
    void allowForCancellation() {
        const auto disagrees = [this](const Picture& picture) {
            return picture.total && !picture.total->agreesWith(*made_.pictures[0].total);
        };
        if (queries_.empty() || !made_.pictures[0].total || std::ranges::none_of(made_.pictures, disagrees))
            return;
        const Cut& cut = queries_[0].cut;
        const ReduceOp op = cut.folds.empty() ? ReduceOp::Sum : cut.folds[0].op;
        const stream::Array& array = cutValues_[0].input();
        const bool leavesOut = cut.skipNan || array.marksMissing();
        if (isInteger(array.dtype()) && op == ReduceOp::Sum) return;
        if (op != ReduceOp::Sum && (op != ReduceOp::Mean || leavesOut)) return;

        const CutValues values(array, {cut.source, selectAll(array.extents())}, job_);
        std::vector<HostBytes> scratch(availableThreads());
        std::vector<double> magnitudes(scratch.size());
        std::vector<Hole> holes;
        stream::Pass(job_).forEachTile(
            values.planFor(wholeBox(array.extents()), &holes), [&](stream::PassTile& tile) {
                double sum = 0;
                const MarkedValues tileValues = values.view(tile);
                for (const double value : tileValues.reals<double>(ComplexPart::Abs, scratch[tile.worker()]))
                    sum += std::isfinite(value) ? value : 0;
                magnitudes[tile.worker()] += sum;
            });
        const double count = op == ReduceOp::Mean ? static_cast<double>(elementCount(array.extents())) : 1;
        const double tolerance = kSumTolerance * std::reduce(magnitudes.begin(), magnitudes.end()) / count;
        for (Picture& picture : made_.pictures) {
            if (picture.total) picture.total->tolerance = tolerance;
        }
    }

    void takeStreaming(std::size_t i) {
        std::function<void(Picture)> onPartial;
        if (options_.onPartial) {
            onPartial = [&](Picture picture) {
                made_.pictures[i] = std::move(picture);
                options_.onPartial(made_);
            };
        }
        made_.pictures[i] = cutValues_[i].exactlyIfItFits(
            [&](const CutValues& values) { return takePicture(values, queries_[i], job_, onPartial); });
    }

    const std::vector<PictureQuery>& queries_;
    const PictureOptions& options_;
    const Job& job_;
    Job quiet_; ///< Reports no progress.
    std::vector<CutValues> cutValues_;
    Pictures made_;
};

} // namespace

std::vector<CutValues> valuesOfCuts(const std::vector<Cut>& cuts, const Job& job) {
    std::vector<PictureQuery> queries;
    queries.reserve(cuts.size());
    for (const Cut& cut : cuts) queries.push_back({cut, cut.bounds()});
    return PictureTaker(queries, {}, job).valuesOfCuts();
}

Pictures takePictures(const std::vector<PictureQuery>& queries, const PictureOptions& options,
                      const Job& job) {
    return PictureTaker(queries, options, job).take();
}

} // namespace h5prism::datasets
