#include "engine/datasets/contract/contracted_array.hpp"
#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/expression/term.hpp"
#include "engine/datasets/kept_array.hpp"
#include "engine/datasets/rearranged_array.hpp"
#include "engine/datasets/reduced_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace h5prism::expression {
namespace {

/// The most cells that are reduced at once. Each takes some tens of bytes of running state.
constexpr std::uint64_t kCellsPerRead = 1U << 22;

stream::Array reducedBy(ReduceOp op, const stream::Array& x, const Axes& axes) {
    const Term term = Term::of(x);
    if (term.im && needsOrder(op)) Operands({term}, Unit::Lost).requireReal(reduceOpName(op));
    if (!term.im || !term.missing) {
        const stream::Array cells = datasets::reduced(x, axes, {op}, datasets::IntegerSums::Exact,
                                                      kCellsPerRead, datasets::ReadProgress::Reported);
        const bool givesTruths = term.isBoolean && (op == ReduceOp::Min || op == ReduceOp::Max);
        return givesTruths ? formula("cells != 0", {{"cells", cells}}) : cells;
    }
    // Only real values can be marked as missing, so the parts are reduced one by one.
    const auto ofPart = [&](const char* part) {
        return datasets::kept(reducedBy(op, formula(part, {{"x", x}}), axes), x.name(), {});
    };
    return formula(op == ReduceOp::Count                         ? "re"
                   : op == ReduceOp::Sum || op == ReduceOp::Mean ? "complex(re, im)"
                                                                 : "abs(complex(re, im))",
                   {{"re", ofPart("real(x)")}, {"im", ofPart("imag(x)")}});
}

Value einsum(const Call& call) {
    std::vector<stream::Array> operands;
    for (const Value& operand : call["operands"].items()) operands.push_back(operand.array());
    return datasets::contracted(call["subscripts"].text(), operands, call.text);
}

} // namespace

Value reduction(const Call& call, std::optional<ReduceOp> unitLike,
                const std::function<stream::Array(const stream::Array& x, const Axes&)>& reduce) {
    const stream::Array x = call["x"].array();
    Axes axes = call["axis"].axes(x.extents().size());
    std::ranges::sort(axes);
    const auto labelling = [x, axes, unitLike](const Job& job) {
        const datasets::Labels labels =
            datasets::labelsOf(x, job).reduced(axes, unitLike.value_or(ReduceOp::Sum));
        return unitLike ? labels : datasets::Labels{labels.axes};
    };
    const stream::Array result = datasets::kept(reduce(x, axes), call.text, labelling, {x});
    if (!call["keepdims"].flag()) return result;
    std::vector<std::optional<std::size_t>> order(x.extents().size());
    for (std::size_t axis = 0, kept = 0; axis < order.size(); ++axis) {
        if (!std::ranges::binary_search(axes, axis)) order[axis] = kept++;
    }
    return datasets::withAxes(result, order, call.text);
}

std::vector<Function> reducingFunctions() {
    constexpr std::array<std::string_view, kReduceOps.size()> kResults{"sum",
                                                                       "mean",
                                                                       "least value",
                                                                       "greatest value",
                                                                       "population's standard deviation",
                                                                       "root mean square",
                                                                       "median",
                                                                       "number of values"};
    std::vector<Function> functions{
        {"einsum(subscripts, *operands)", "A contraction, as in einsum('ij,jk', a, b).", einsum}};
    for (const ReduceOp op : kReduceOps) {
        functions.push_back(
            {fmt::format("{}(x, axis=None, keepdims=False)", reduceOpName(op)),
             fmt::format("The {} along axes, without missing values.",
                         kResults.at(static_cast<std::size_t>(op))),
             [op](const Call& call) { return reduction(call, op, std::bind_front(reducedBy, op)); }});
    }
    return functions;
}

} // namespace h5prism::expression
