#pragma once

#include <string>
#include <string_view>

namespace h5prism {

/// Only ASCII letters change, whatever the program's locale is.
[[nodiscard]] inline std::string inLowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lower;
}

} // namespace h5prism
