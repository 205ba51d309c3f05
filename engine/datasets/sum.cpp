#include "engine/datasets/sum.hpp"

#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/datasets/summation.hpp"
#include "engine/stream/array_internals.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

Sums described(std::vector<SumResult> results, const stream::Array& array, const SumOptions& options,
               Device device) {
    Sums sums{.device = device, .missing = results.empty() ? 0 : results.front().missing};
    sums.notes = array.notes(sums.missing);
    const DType planned = ops::reducedType(array.dtype(), options.op);
    if (std::ranges::any_of(
            results, [planned](const SumResult& result) { return result.values.dtype() != planned; })) {
        sums.notes.push_back("A sum does not fit " + std::string(dtypeName(planned)) +
                             ", so its result is rounded to float64.");
    }
    // A minimum or a maximum is one of the values, so their own mark is free.
    const stream::Array marked = array.withExactIntegers();
    const bool keepsMark =
        (options.op == ReduceOp::Min || options.op == ReduceOp::Max) && marked.dtype() == planned;
    for (SumResult& result : results) {
        sums.missingMarks.push_back(
            markCells(result.values, result.empty, keepsMark ? marked.missingMark() : std::nullopt));
        sums.results.push_back(std::move(result.values));
    }
    return sums;
}

} // namespace

std::vector<Axes> eachAxis(std::size_t rank) {
    std::vector<Axes> sets(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) sets[axis] = {axis};
    return sets;
}

stream::Array summedValues(const stream::Array& array, ReduceOp op, bool skipNan) {
    using stream::MissingAs;
    if (!isFold(op)) {
        // As float64, 64-bit integers get the note that they are rounded.
        const bool rounds = op != ReduceOp::Count && isWideInteger(array.valueType());
        return stream::withNeutral(rounds ? array.withPart(ComplexPart::Real) : array, MissingAs::Nan);
    }
    if (skipNan && !isInteger(array.valueType())) return stream::withNeutral(array, MissingAs::SkippedNan);
    if (op == ReduceOp::Min) return stream::withNeutral(array, MissingAs::Highest);
    return stream::withNeutral(array, op == ReduceOp::Max ? MissingAs::Lowest : MissingAs::Zero);
}

Sums sum(const stream::Array& given, const SumOptions& options, const Job& job,
         const std::function<void(const Sums&)>& onPartial) {
    const stream::Array array = summedValues(given, options.op, options.skipNan);
    Sums sums;
    Summation summation{array, options.axisSets, {options.op, options.skipNan}, options.repeated};
    stream::Pass::run(summation.work(), job, [&](const stream::Pass& pass) {
        if (onPartial) {
            summation.onPartial = [&](std::vector<SumResult> results) {
                onPartial(described(std::move(results), array, options, pass.device()));
            };
        }
        sums = described(summation.run(pass), array, options, pass.device());
    });
    return sums;
}

std::vector<stream::Array> toArrays(Sums sums) {
    std::vector<stream::Array> arrays;
    arrays.reserve(sums.results.size());
    sums.missingMarks.resize(sums.results.size());
    for (HostTensor& result : sums.results)
        arrays.push_back(stream::Array::of(std::move(result), sums.missingMarks[arrays.size()], sums.notes));
    return arrays;
}

stream::Array reduce(const stream::Array& array, const AxisList& axes, ReduceOp op, const Job& job) {
    const SumOptions options{.axisSets = {resolveAxes(axes.numbers, array.extents().size())}, .op = op};
    return toArrays(sum(array, options, job)).front();
}

stream::Array sum(const stream::Array& array) { return sum(array, allAxes(array.extents().size())); }

} // namespace h5prism::datasets
