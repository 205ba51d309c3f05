#pragma once

#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// Like Array::open, but the array holds no file open, so that there can be thousands. Each of its readers
/// opens the file for as long as it lives.
[[nodiscard]] stream::Array openClosed(const Source& source);

/// An array holds its detector's mask once that has been read. If `array` came from openClosed, this returns
/// a copy with a mask of its own, which is freed with the copy. So a join never holds the masks of all its
/// parts.
[[nodiscard]] stream::Array withOwnMask(const stream::Array& array);

} // namespace h5prism::datasets
