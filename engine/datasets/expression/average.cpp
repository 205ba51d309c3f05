#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/expression/term.hpp"
#include "engine/datasets/rearranged_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::expression {
namespace {

/// The weights with as many axes as the values. As in NumPy they may have just the extents of the averaged
/// axes, in their given order. Otherwise they are broadcast, and must then reach every averaged axis.
stream::Array weightsFor(const stream::Array& x, const Axes& axes, const Value& given) {
    const stream::Array weights = given.array();
    if (isComplex(weights.dtype())) given.fail({Status::UnsupportedDatatype, "Weights must be real"});
    const Extents& own = weights.extents();
    const std::size_t rank = x.extents().size();
    const auto extentOf = [&](std::size_t axis) { return x.extents()[axis]; };
    Axes places = axes;
    if (own == x.extents() || !std::ranges::equal(own, axes, {}, {}, extentOf)) {
        places = allAxes(rank);
        places.erase(places.begin(), places.end() - static_cast<std::ptrdiff_t>(std::min(rank, own.size())));
    }
    const bool fits = std::ranges::equal(own, places, [&](std::uint64_t extent, std::size_t axis) {
        return extent == 1 || extent == extentOf(axis);
    });
    const auto isReached = [&](std::size_t axis) { return std::ranges::count(places, axis) != 0; };
    if (!fits || !std::ranges::all_of(axes, isReached)) {
        given.fail({Status::TensorMismatch,
                    fmt::format("Weights of the shape {} do not fit the axes {} of the shape {}. Give the "
                                "weights as many axes as the values, as in w[:, None]",
                                formatExtents(own), fmt::join(axes, ", "), formatExtents(x.extents()))});
    }
    std::vector<std::optional<std::size_t>> order(rank);
    for (std::size_t axis = 0; axis < places.size(); ++axis) order[places[axis]] = axis;
    return datasets::withAxes(weights, order, given.written());
}

/// `x` is real. Each weighted value and its weight are the two parts of one complex number, so that both
/// sums come from one read.
stream::Array weightedMean(const stream::Array& x, const stream::Array& weights, const std::string& along) {
    Operands in({Term::of(x), Term::of(weights)}, Unit::Lost);
    const Step isLeftOut = std::exchange(in.missing, {});
    const Step weight = in[1].re.in(Lane::Float64);
    const auto ifPresent = [&](const Step& term) {
        return isLeftOut ? select(isLeftOut, term.like(0), term) : term;
    };
    const Term pairs = in.floats(ifPresent(in[0].re.in(Lane::Float64)*weight), ifPresent(weight));
    return formula(fmt::format("let s = sum(pairs, {}); mask(s.real / s.imag, s.imag == 0)", along),
                   {{"pairs", toArray(pairs, x.name())}});
}

Value average(const Call& call) {
    return reduction(call, ReduceOp::Mean, [&](const stream::Array& x, const Axes& axes) {
        const std::string along = fmt::format("axis=[{}]", fmt::join(axes, ", "));
        if (call["weights"].isNone()) return formula(fmt::format("mean(x, {})", along), {{"x", x}});
        const stream::Array weights = weightsFor(x, call["axis"].axes(x.extents().size()), call["weights"]);
        if (!isComplex(x.dtype())) return weightedMean(x, weights, along);
        return formula("complex(re, im)",
                       {{"re", weightedMean(formula("x.real", {{"x", x}}), weights, along)},
                        {"im", weightedMean(formula("x.imag", {{"x", x}}), weights, along)}});
    });
}

} // namespace

std::vector<Function> averageFunctions() {
    return {{"average(x, axis=None, weights=None, keepdims=False)",
             "The weighted mean along axes, without missing values and their weights.", average}};
}

} // namespace h5prism::expression
