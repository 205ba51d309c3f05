#pragma once

// Text that is stored as an array of single characters.

#include "engine/core/records/browsing.hpp"
#include "engine/hdf5/values/values.hpp"

#include <functional>

namespace h5prism::hdf5 {

/// Turns the characters of one string into text.
using LineReader = std::function<std::string(const Values& characters)>;

/// A line for each string that the source takes, cut after a million characters. The strings run along
/// `characterAxis`.
[[nodiscard]] Cell readLines(const Located& located, std::size_t characterAxis, const LineReader& readLine);

/// Joins UTF-16's surrogate pairs. A code that is no character by itself is written as in "\ud83d".
[[nodiscard]] std::string toUtf8(std::u32string_view codes);

} // namespace h5prism::hdf5
