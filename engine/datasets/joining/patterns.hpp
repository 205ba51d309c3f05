#pragma once

#include "engine/core/source.hpp"

#include <vector>

namespace h5prism::datasets {

/// What the `*` and `?` in a source match: files in natural order, and in each of them objects in natural
/// order. A name that exists as it is written matches only itself. Throws FileIo or NoSuchName if nothing
/// matches.
[[nodiscard]] std::vector<Source> matchesOf(const Source& pattern);

} // namespace h5prism::datasets
