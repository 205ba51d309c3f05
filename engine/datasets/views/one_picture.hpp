#pragma once

#include "engine/core/records/picture.hpp"
#include "engine/datasets/views/cut_values.hpp"

#include <functional>

namespace h5prism::datasets {

/// One picture. `onPartial`, if set, gets it unfinished a few times a second.
[[nodiscard]] Picture takePicture(const CutValues& cut, const PictureQuery& query, const Job& job,
                                  const std::function<void(Picture)>& onPartial = {});

} // namespace h5prism::datasets
