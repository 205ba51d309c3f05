#pragma once

#include "engine/core/records/loss_report.hpp"
#include "engine/ops/convert/rule.hpp"

namespace h5prism::ops::conversion {

/// Converts `count` adjacent elements on the calling thread. Bits are bytes here. Unless `report` is
/// null, the loss is merged into it, with indices that start at 0.
void convertAdjacent(const Recipe& recipe, const std::byte* source, std::byte* target, std::size_t count,
                     LossReport* report);

} // namespace h5prism::ops::conversion
