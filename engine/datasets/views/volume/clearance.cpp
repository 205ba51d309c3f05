#include "engine/datasets/views/volume/clearance.hpp"

#include "engine/core/parallel.hpp"

#include <array>

namespace h5prism::datasets {
namespace {

constexpr int kBrick = ops::Material::kBrickSide;
/// A ray skips at most this many bricks at once. More would save little, and would take longer to prepare.
constexpr std::uint8_t kFarthest = 6;

/// Carries the distances along an axis that has `count` bricks, which lie `run` apart in the list.
std::vector<std::uint8_t> spreadAlong(const std::vector<std::uint8_t>& before, std::size_t count,
                                      std::size_t run) {
    std::vector<std::uint8_t> after = before;
    const std::size_t block = count * run;
    for (std::size_t first = 0; first < before.size(); first += block) {
        const std::uint8_t* const from = &before[first];
        std::uint8_t* const to = &after[first];
        for (std::uint8_t away = 1; away < kFarthest && away < count; ++away) {
            const std::size_t shift = away * run;
            for (std::size_t i = shift; i < block; ++i)
                to[i] = std::min(to[i], std::max(away, from[i - shift]));
            for (std::size_t i = shift; i < block; ++i)
                to[i - shift] = std::min(to[i - shift], std::max(away, from[i]));
        }
    }
    return after;
}

} // namespace

template <class Real>
std::vector<std::uint8_t> clearancesOf(const ops::Grid<Real>& grid, const ops::Material& material) {
    const ops::GridAxis(&axes)[3] = grid.axes;
    const std::array<std::size_t, 3> bricks{static_cast<std::size_t>(ops::Material::bricksAlong(axes[0])),
                                            static_cast<std::size_t>(ops::Material::bricksAlong(axes[1])),
                                            static_cast<std::size_t>(ops::Material::bricksAlong(axes[2]))};
    std::vector<std::uint8_t> distances(bricks[0] * bricks[1] * bricks[2], kFarthest);
    parallelFor(bricks[0], availableThreads(), [&](std::uint64_t layer, unsigned /*worker*/) {
        const int width = axes[2].cells;
        const int firstZ = static_cast<int>(layer) * kBrick;
        const auto clearFrom = static_cast<Real>(material.clearFrom);
        const auto clearTo = static_cast<Real>(material.clearTo);
        std::vector<int> shown(static_cast<std::size_t>(width));
        for (int firstY = 0; firstY < axes[1].cells; firstY += kBrick) {
            std::ranges::fill(shown, 0);
            for (int z = firstZ; z < std::min(firstZ + kBrick, axes[0].cells); ++z) {
                for (int y = firstY; y < std::min(firstY + kBrick, axes[1].cells); ++y) {
                    const Real* const row = grid.values + z * axes[0].stride + y * axes[1].stride;
                    for (int x = 0; x < width; ++x)
                        shown[x] |= (row[x] <= clearFrom ? 1 : 0) | (row[x] >= clearTo ? 1 : 0);
                }
            }
            std::uint8_t* const own = &distances[(layer * bricks[1] + firstY / kBrick) * bricks[2]];
            for (int x = 0; x < width; ++x) own[x / kBrick] = shown[x] != 0 ? 0 : own[x / kBrick];
        }
    });
    distances = spreadAlong(distances, bricks[2], 1);
    distances = spreadAlong(distances, bricks[1], bricks[2]);
    return spreadAlong(distances, bricks[0], bricks[1] * bricks[2]);
}

template std::vector<std::uint8_t> clearancesOf(const ops::Grid<float>&, const ops::Material&);
template std::vector<std::uint8_t> clearancesOf(const ops::Grid<double>&, const ops::Material&);

} // namespace h5prism::datasets
