#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/rearranged_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace h5prism::expression {
namespace {

Value transposed(const Call& call) {
    const stream::Array x = call["x"].array();
    const std::size_t rank = x.extents().size();
    Axes order = call["axes"].axes(rank);
    if (order.empty()) {
        order = allAxes(rank);
        std::ranges::reverse(order);
    }
    if (order.size() != rank) {
        throw Error(Status::InvalidArgument, fmt::format("{} axes are named, but the shape is {}",
                                                         order.size(), formatExtents(x.extents())));
    }
    return datasets::withAxes(x, {order.begin(), order.end()}, call.text);
}

Value reshaped(const Call& call) {
    const stream::Array x = call["x"].array();
    const std::vector<std::int64_t> wanted = call["shape"].integers();
    const std::uint64_t size = elementCount(x.extents());
    Extents extents(wanted.size());
    std::ranges::transform(wanted, extents.begin(),
                           [](std::int64_t extent) { return extent < 0 ? 1 : extent; });
    const auto negatives = std::ranges::count_if(wanted, [](std::int64_t extent) { return extent < 0; });
    const auto free = std::ranges::find(wanted, -1);
    const bool fillsIn = negatives == 1 && free != wanted.end() && elementCount(extents) != 0;
    if (fillsIn) extents[free - wanted.begin()] = size / elementCount(extents);
    if (elementCount(extents) != size || (negatives != 0 && !fillsIn)) {
        throw Error(Status::TensorMismatch,
                    fmt::format("The {} values of the shape {} cannot have the shape ({})", size,
                                formatExtents(x.extents()), fmt::join(wanted, ", ")));
    }
    return datasets::reshaped(x, extents, call.text);
}

std::uint64_t positive(const Value& value) {
    if (value.integer() < 1) value.fail({Status::InvalidArgument, "This must be at least 1"});
    return static_cast<std::uint64_t>(value.integer());
}

Value framed(const Call& call) {
    const stream::Array x = call["x"].array();
    const std::size_t axis = call["axis"].axis(x.extents().size());
    const std::uint64_t length = positive(call["length"]);
    if (length > x.extents()[axis]) {
        call["length"].fail({Status::InvalidArgument,
                             fmt::format("A frame of {} values is longer than axis {} of the shape {}",
                                         length, axis, formatExtents(x.extents()))});
    }
    return datasets::framed(x, axis, length, call["hop"].isNone() ? length : positive(call["hop"]),
                            call.text);
}

Value sampled(const Call& call) {
    const stream::Array x = call["x"].array();
    const std::size_t axis = call["axis"].axis(x.extents().size());
    const double rate = call["rate"].number();
    if (!std::isfinite(rate) || rate <= 0)
        call["rate"].fail({Status::InvalidArgument, "A rate must be above 0"});
    const datasets::AxisLabels time{
        .name = "time",
        .scales = {{"", fmt::format("=arange({}) / {:#}", x.extents()[axis], rate)}},
        .units = "s",
        .hasRuler = true,
        .title = "time"};
    return datasets::relabelled(x, call.text, [x, axis, time](const Job& job) {
        datasets::Labels labels = datasets::labelsOf(x, job);
        labels.axes.resize(x.extents().size());
        labels.axes[axis] = time;
        return labels;
    });
}

} // namespace

std::vector<Function> shapeFunctions() {
    return {{"transpose(x, *axes)", "Puts the axes in the given order, or reverses them.", transposed},
            {"reshape(x, *shape)", "The same values in another shape. One length may be -1.", reshaped},
            {"frames(x, length, hop=None, axis=-1)", "Cuts an axis into frames that start every hop values.",
             framed},
            {"sampled(x, rate, axis=-1)", "Gives an axis its times, from a sample rate in Hz.", sampled}};
}

} // namespace h5prism::expression
