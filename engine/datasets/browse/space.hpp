#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/tree_reports.hpp"

namespace h5prism::datasets {

/// What takes the space in a group, or a dataset's own size. It reports the group's members, or with
/// `recursive` all that lies below it, under the paths that `walk` gives them.
[[nodiscard]] SpaceReport measureSpace(const Source& source, bool recursive, const Job& job = {});

} // namespace h5prism::datasets
