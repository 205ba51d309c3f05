#include "engine/datasets/expression/subscript.hpp"

#include "engine/datasets/expression/term.hpp"
#include "engine/datasets/picked_array.hpp"
#include "engine/datasets/rearranged_array.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::expression {
namespace {

bool isNewAxis(const Index& index) { return index.kind == Index::Kind::Value && index.values[0].isNone(); }
bool isList(const Index& index) { return index.kind == Index::Kind::Value && index.values[0].isList(); }
/// NumPy calls numbers and lists advanced indices.
bool isAdvanced(const Index& index) { return index.kind == Index::Kind::Value && !isNewAxis(index); }

std::uint64_t position(const Value& index, std::size_t axis, std::uint64_t extent) {
    if (index.term().isBoolean)
        index.fail({Status::NotSupported, "Booleans cannot be indices; use mask or where"});
    const Int128 given = index.integer();
    if (given >= -Int128{extent} && given < extent)
        return static_cast<std::uint64_t>(given < 0 ? given + extent : given);
    index.fail({Status::BadCoordinates,
                fmt::format("Index {} is outside axis {}, whose length is {}", given, axis, extent)});
}

/// Formats the slice and parses it again, so that it means the same here as in a source.
Range rangeOf(const std::vector<Value>& bounds, std::uint64_t extent) {
    const auto text = [&](std::size_t i) {
        return bounds[i].isNone() ? "" : std::to_string(bounds[i].integer());
    };
    return parseSlice(text(0) + ':' + text(1) + ':' + text(2), {extent})[0];
}

void check(const std::vector<Index>& indices, std::size_t used, const Extents& extents) {
    if (std::ranges::count(indices, Index::Kind::Ellipsis, &Index::kind) > 1)
        throw Error(Status::InvalidExpression, "A slice can have only one '...'");
    if (std::ranges::count_if(indices, isList) > 1)
        throw Error(Status::NotSupported, "A slice can have only one list; write x[[0, 2]][:, [1, 3]]");
    if (used > extents.size()) {
        throw Error(Status::InvalidExpression, fmt::format("The slice has {} indices, but the shape is {}",
                                                           used, formatExtents(extents)));
    }
}

/// In NumPy a list's axis comes first if anything stands between the list and a number.
bool listComesFirst(const std::vector<Index>& indices) {
    const auto first = std::ranges::find_if(indices, isAdvanced);
    return std::any_of(std::find_if_not(first, indices.end(), isAdvanced), indices.end(), isAdvanced);
}

} // namespace

Value subscript(const Value& object, const std::vector<Index>& indices, const std::string& name) {
    if (object.isList() && indices.size() == 1 && isAdvanced(indices[0]) && !isList(indices[0]))
        return object.items()[position(indices[0].values[0], 0, object.items().size())];

    stream::Array array = object.array();
    const Extents extents = array.extents();
    const auto used = static_cast<std::size_t>(std::ranges::count_if(indices, [](const Index& index) {
        return index.kind != Index::Kind::Ellipsis && !isNewAxis(index);
    }));
    check(indices, used, extents);

    Selection selection = selectAll(extents);
    // For each axis of the result, its number in the sliced array. A new axis has none.
    std::vector<std::optional<std::size_t>> order;
    std::size_t axis = 0;
    std::size_t kept = 0;
    const auto keepUpTo = [&](std::size_t end) {
        for (; axis < end; ++axis) order.emplace_back(kept++);
    };
    std::optional<std::size_t> listed;
    Coordinates picks;
    for (const Index& index : indices) {
        if (isNewAxis(index)) {
            order.emplace_back();
        } else if (index.kind == Index::Kind::Ellipsis) {
            keepUpTo(axis + extents.size() - used);
        } else if (index.kind == Index::Kind::Slice) {
            selection[axis] = rangeOf(index.values, extents[axis]);
            keepUpTo(axis + 1);
        } else if (isList(index)) {
            for (const Value& item : index.values[0].items())
                picks.push_back(position(item, axis, extents[axis]));
            listed = kept;
            keepUpTo(axis + 1);
            if (listComesFirst(indices)) std::rotate(order.begin(), order.end() - 1, order.end());
        } else {
            selection[axis] = Range::index(position(index.values[0], axis, extents[axis]));
            ++axis;
        }
    }
    keepUpTo(extents.size());
    array = array.sliced(selection);
    if (listed) array = datasets::picked(array, *listed, std::move(picks), name);
    return datasets::withAxes(array, order, name);
}

} // namespace h5prism::expression
