#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/datasets/measure/exclusions.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <map>

namespace h5prism::datasets {

/// The items of two lists by their names; null where a list lacks one.
template <class Item, class NameOf>
std::map<std::string, std::pair<const Item*, const Item*>>
alignByName(const std::vector<Item>& a, const std::vector<Item>& b, NameOf nameOf) {
    std::map<std::string, std::pair<const Item*, const Item*>> items;
    // Lists are mostly in order, and then each item belongs right after the last one.
    for (const Item& item : a)
        items.try_emplace(items.end(), std::invoke(nameOf, item))->second.first = &item;
    auto next = items.begin();
    for (const Item& item : b) {
        const auto place = items.try_emplace(next, std::invoke(nameOf, item));
        place->second.second = &item;
        next = std::next(place);
    }
    return items;
}

[[nodiscard]] inline std::string shapeOf(bool isNull, const Extents& extents) {
    return formatShape(isNull ? std::nullopt : std::optional(extents));
}

/// Adds the differences between the attributes of the objects at `path`. Returns true if all attributes are
/// of the same types and exactly equal, even those that are excluded.
bool compareAttributes(const std::string& path, const hdf5::Object& a, const hdf5::Object& b,
                       Tolerance tolerance, const Exclusions& exclusions, ComparisonReport& report,
                       const Job& job);

} // namespace h5prism::datasets
