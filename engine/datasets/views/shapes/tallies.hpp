#pragma once

#include "engine/core/records/shape_query.hpp"
#include "engine/datasets/views/cut_values.hpp"

#include <cmath>

namespace h5prism::datasets {

/// A curve has at most this many points.
inline constexpr std::uint64_t kMostShapePoints = 1 << 20;

/// The values at one point of a line, in one ring, or in one slice of a region.
struct ShapeTally {
    double weight = 0; ///< Their number, unless they are interpolated.
    double sum = 0;
    // The rest is kept only for a region, and only on request.
    double leftOut = 0;
    double area = 0;
    double squares = 0; ///< Of their distances from their mean.
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;

    void merge(const ShapeTally& other);
    [[nodiscard]] ShapeStatistics statistics() const;
};

struct ShapeTallies {
    std::vector<ShapeTally> points;
    double step = 1; ///< The distance from one point to the next.
    /// What could not be read. A point that needed any of it has an empty tally.
    std::vector<Hole> holes{};
};

/// Throws LimitExceeded past kMostShapePoints.
[[nodiscard]] ShapeTallies tallyShape(const CutValues& values, const ShapeQuery& query, bool withSpread,
                                      const Job& job);

} // namespace h5prism::datasets
