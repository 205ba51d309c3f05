#pragma once

#include "engine/core/records/comparison.hpp"
#include "ui/session/subject.hpp"

#include <functional>

namespace h5prism::ui {

/// How a folder, a file, a group or a struct differs from its reference. A folder has no description.
struct DifferenceList {
    Subject data;
    Subject reference;
    ComparisonReport report;
    /// Goes to an object of either side, and to one of its elements.
    std::function<void(const Source&, const std::optional<Coordinates>&)> open;
};

} // namespace h5prism::ui
