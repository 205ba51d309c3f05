#include "engine/datasets/measure/stats.hpp"

#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/datasets/measure/histogram.hpp"
#include "engine/datasets/measure/population.hpp"
#include "engine/datasets/tables/sparse_blocks.hpp"
#include "engine/datasets/views/cut_values.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/ops/reduce/reduction.hpp"

namespace h5prism::datasets {
namespace {

/// The histogram of all but the far-off values. Each order of magnitude that is left out takes one more pass.
Histogram clipOutliers(Population& population, const Statistics& all) {
    constexpr int kMostPasses = 4;
    Statistics kept = all;
    for (int pass = 0; pass < kMostPasses; ++pass) {
        const auto bulk = findBulk(kept);
        if (!bulk) break;
        Statistics closer = population.describe(bulk->first, bulk->second);
        // A histogram of one value would say less than the last one did.
        if (closer.histogram.low == closer.histogram.high) break;
        kept = std::move(closer);
    }
    kept.histogram.below = kept.negativeInfinity - all.negativeInfinity;
    kept.histogram.above = kept.positiveInfinity - all.positiveInfinity;
    return kept.histogram;
}

Statistics describe(Population& population, const Binning& binning) {
    Statistics found = population.describe(-HUGE_VALL, HUGE_VALL);
    const bool hasRange = binning.low && binning.high;
    if (found.count == 0 && !hasRange) return found;
    Histogram& histogram = found.histogram;
    if (binning.clipsOutliers && !hasRange) histogram = clipOutliers(population, found);
    if (!binning.low && !binning.high && binning.bins == 0) return found;

    histogram = layOutBins(binning, histogram, found.integers);
    if (found.count == 0) return found;
    const std::vector<std::uint64_t> counts = population.count(histogram).counts;
    histogram.below = counts.front();
    histogram.counts.assign(counts.begin() + 1, counts.end() - 1);
    histogram.above = counts.back();
    return found;
}

/// The statistics of a cut's reduced values, as they are shown.
Statistics describeReduced(const CutValues& cut, const Job& job, const Binning& binning) {
    const stream::Pass pass(job);
    const stream::Array& values = cut.values();
    if (cut.part() != ComplexPart::Abs || isComplex(values.dtype()))
        return describe(*populationOf(values, cut.part(), pass), binning);
    if (isInteger(values.dtype())) return describe(*magnitudesOf(values, pass), binning);
    return describe(*populationOf(values.withPart(cut.part()), cut.part(), pass), binning);
}

/// Whether the reductions give 64-bit integers, provided that each sum fits.
bool reducesToWideIntegers(const CutValues& cut) {
    DType dtype = cut.input().dtype();
    for (const ReducedAxis& reduction : cut.reductions()) dtype = ops::reducedType(dtype, reduction.op);
    return isWideInteger(dtype);
}

} // namespace

Summarized statistics(const stream::Array& array, ComplexPart part, const Job& job, const Binning& binning) {
    binning.check();
    const stream::Array exact = array.withExactIntegers();
    const bool complex = isComplex(exact.dtype());
    Summarized result{.bytes = exact.bytes()};
    if (hasWideNumbers(exact) && !complex) {
        result.statistics = describe(*widePopulationOf(exact, job), binning);
    } else {
        // A GPU would be sent all the zeros of a sparse matrix, which the CPU passes over.
        const DeviceChoice device = SparseBlocks::of(exact) ? Device::cpu() : DeviceChoice();
        const stream::Work work{.inputs = {exact}, .device = device, .measures = true};
        result.device = stream::Pass::run(work, job, [&](const stream::Pass& pass) {
            result.statistics = describe(*populationOf(exact, part, pass), binning);
        });
    }
    result.notes = exact.notes(result.statistics.missing);
    if (complex) {
        result.notes.push_back("The values are complex: these are the statistics of " +
                               std::string(complexPartName(part)) + "(z).");
    }
    if (!result.statistics.wide) addRoundingNote(exact, "", result.notes);
    return result;
}

Summarized statistics(const Cut& cut, const Job& job, const Binning& binning) {
    binning.check();
    if (cut.folds.empty()) {
        const stream::Array slice = stream::Array::open(cut.source).sliced(cut.selection);
        const bool dropsSigns =
            cut.part == ComplexPart::Abs && !isComplex(slice.dtype()) && !isUnsigned(slice.valueType());
        return statistics(dropsSigns ? slice.withPart(cut.part) : slice, cut.part, job, binning);
    }
    const CutValues values = valuesOfCuts({cut}, job).front();
    Summarized result{
        values.exactlyIfItFits([&](const CutValues& each) { return describeReduced(each, job, binning); }),
        values.held() ? values.held()->device : Device::cpu(), values.input().notes(),
        values.input().bytes()};
    addRoundingNote(values.input(), "", result.notes);
    if (result.statistics.count != 0 && !result.statistics.integers && reducesToWideIntegers(values))
        result.notes.emplace_back("Some sums do not fit 64-bit integers, so all were rounded to float64.");
    return result;
}

} // namespace h5prism::datasets
