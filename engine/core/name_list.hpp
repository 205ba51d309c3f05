#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace h5prism {

/// For a note: "a, b, c, d, e and 12 more".
[[nodiscard]] inline std::string shortList(const std::vector<std::string>& names) {
    const std::size_t listed = std::min<std::size_t>(names.size(), 5);
    std::string text;
    for (std::size_t index = 0; index < listed; ++index) text += (index == 0 ? "" : ", ") + names[index];
    return listed == names.size() ? text : text + " and " + std::to_string(names.size() - listed) + " more";
}

} // namespace h5prism
