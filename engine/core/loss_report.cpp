#include "engine/core/loss_report.hpp"

namespace h5prism {

void LossReport::place(const Box& box, const Extents& extents) {
    for (std::uint64_t* index : {&worst, &firstClamped}) {
        if (*index == kNowhere) continue;
        const Coordinates at = unravel(*index, box.extents);
        *index = 0;
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            *index = *index * extents[axis] + box.origin[axis] + at[axis];
    }
}

} // namespace h5prism
