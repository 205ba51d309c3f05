#include "engine/core/records/shape_query.hpp"

#include <cmath>

namespace h5prism {
namespace {

std::array<double, 2> reachOf(const ImageShape& shape, const ImageSpacings& spacings) {
    return {spacings[0].positionOf(shape.to[0]) - spacings[0].positionOf(shape.from[0]),
            spacings[1].positionOf(shape.to[1]) - spacings[1].positionOf(shape.from[1])};
}

} // namespace

double lengthOf(const ImageShape& shape, const ImageSpacings& spacings) {
    const auto [x, y] = reachOf(shape, spacings);
    return std::hypot(x, y);
}

std::array<double, 2> sidestepOf(const ImageShape& line, const ImageSpacings& spacings) {
    const auto [x, y] = reachOf(line, spacings);
    const double elements = std::hypot(y / spacings[0].step, x / spacings[1].step);
    if (elements == 0) return {0, spacings[1].step};
    return {-y / elements, x / elements};
}

} // namespace h5prism
