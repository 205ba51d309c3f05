#pragma once

#include "engine/stream/pass.hpp"

#include <algorithm>

namespace h5prism::datasets {

/// A job for work that takes this share of a tile's time. It has the settings of `job` and stops with it, and
/// its progress advances the tile, which must outlive it.
[[nodiscard]] inline Job jobWithin(stream::PassTile& tile, const Job& job, double share = 1) {
    Job within = job.quiet();
    // Work of several passes counts from 0 in each, but a tile's progress never goes back.
    within.onProgress = [&tile, share, reached = std::make_shared<double>(0)](Progress progress) {
        const double now =
            static_cast<double>(progress.done) / std::max(static_cast<double>(progress.total), 1.0);
        tile.advance(share * std::max(now - *reached, 0.0));
        *reached = std::max(*reached, now);
    };
    return within;
}

} // namespace h5prism::datasets
