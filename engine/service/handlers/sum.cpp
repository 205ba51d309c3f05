#include "engine/protocol/sum.hpp"

#include "engine/core/error.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/datasets/summation.hpp"
#include "engine/ops/reduce/reduction.hpp"
#include "engine/service/delivery.hpp"
#include "engine/service/handlers.hpp"
#include "engine/stream/placement.hpp"

#include <fmt/format.h>

namespace h5prism::service {
namespace {

using protocol::Computed;
using protocol::SumRequest;

stream::Array partOf(const stream::Array& array, std::optional<ComplexPart> part) {
    if (!part) return array;
    const DType dtype = array.valueType();
    if (isComplex(dtype)) return array.withPart(*part);
    if (part == ComplexPart::Imag || part == ComplexPart::Phase) {
        throw Error(Status::InvalidArgument,
                    fmt::format("{} holds real numbers, but the part '{}' needs complex ones", array.name(),
                                complexPartName(*part)));
    }
    // Where the part changes nothing, integers stay exact.
    return part == ComplexPart::Real || isUnsigned(dtype) ? array : array.withPart(*part);
}

stream::Array valuesOf(const SumRequest& request) {
    return datasets::summedValues(partOf(stream::Array::open(request.source), request.part),
                                  request.options.op, request.options.skipNan);
}

std::vector<Axes> axisSetsOf(const SumRequest& request, const stream::Array& array) {
    const std::size_t rank = array.extents().size();
    if (request.eachAxis && rank == 0)
        throw Error(Status::UnsupportedRank, array.name() + " is a scalar, which has no axes");
    if (request.eachAxis) return datasets::eachAxis(rank);
    return {request.axes.empty() ? allAxes(rank) : resolveAxes(request.axes, rank)};
}

Computed outline(const SumRequest& request, const stream::Array& array) {
    Computed computed{.notes = array.notes(), .bytes = array.bytes()};
    for (const Axes& axes : axisSetsOf(request, array)) {
        computed.results.push_back({request.eachAxis ? "axis" + std::to_string(axes[0]) : "",
                                    ops::reducedType(array.dtype(), request.options.op),
                                    ops::reducedExtents(array.extents(), axes)});
    }
    return computed;
}

} // namespace

template <>
Computed answer(const protocol::SumPlanRequest& request, Call& call) {
    const stream::Array array = valuesOf(request.sum);
    Computed computed = outline(request.sum, array);
    const datasets::Summation summation{.array = array,
                                        .axisSets = axisSetsOf(request.sum, array),
                                        .options = {.op = request.sum.options.op}};
    computed.device = stream::expectedDevice(summation.work(), call.job());
    return computed;
}

template <>
Computed answer(const SumRequest& request, Call& call) {
    const Stopwatch stopwatch;
    const stream::Array array = valuesOf(request);
    Computed computed = outline(request, array);
    std::vector<datasets::Labels> labels;
    if (request.output.destination) {
        datasets::Labels whole = datasets::labelsOf(array, call.job());
        if (request.part == ComplexPart::Phase) whole.units = "rad";
        for (const Axes& axes : axisSetsOf(request, array))
            labels.push_back(whole.reduced(axes, request.options.op));
    }
    Delivery delivery(request.output, computed.results, call.job(), labels);

    SumOptions options = request.options;
    options.axisSets = axisSetsOf(request, array);
    datasets::Sums sums = datasets::sum(array, options, call.job());
    computed.results = delivery.deliver(sums.results, sums.missingMarks);
    computed.missing = sums.missing;
    computed.device = sums.device;
    computed.notes = std::move(sums.notes);
    delivery.addNotes(computed.notes);
    computed.seconds = stopwatch.seconds();
    return computed;
}

} // namespace h5prism::service
