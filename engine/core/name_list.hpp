#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace h5prism {

/// How many names an error lists for the user to choose from.
inline constexpr std::size_t kMostChoices = 20;

/// For a note: "a, b, c, d, e and 12 more". `nameOf` gives an item's name.
template <class Item = std::string, class Name = std::identity>
[[nodiscard]] std::string shortList(const std::vector<Item>& items, const Name& nameOf = {},
                                    std::size_t most = 5) {
    const std::size_t listed = std::min(items.size(), most);
    std::string text;
    for (std::size_t index = 0; index < listed; ++index)
        text += (index == 0 ? "" : ", ") + std::invoke(nameOf, items[index]);
    return listed == items.size() ? text : text + " and " + std::to_string(items.size() - listed) + " more";
}

} // namespace h5prism
