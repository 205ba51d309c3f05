#include "engine/datasets/rearrangement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace h5prism::datasets {
namespace {

Extents partOf(const Extents& extents, Rearrangement::Group group) {
    return {extents.begin() + static_cast<std::ptrdiff_t>(group.firstAxis),
            extents.begin() + static_cast<std::ptrdiff_t>(group.endAxis)};
}

/// The axes of the result that move within a group, those with the shortest steps first.
Axes movingAxes(const Rearrangement& map, std::size_t group, const Selection& selection) {
    Axes moving;
    for (std::size_t axis = map.axes.size(); axis-- > 0;) {
        if (map.axes[axis].group == group && selection[axis].count > 1) moving.push_back(axis);
    }
    return moving;
}

} // namespace

Rearrangement Rearrangement::ofEachAxis(const Extents& inputExtents) {
    Rearrangement map{inputExtents};
    for (std::size_t axis = 0; axis < inputExtents.size(); ++axis) map.groups.push_back({axis, axis + 1});
    return map;
}

Rearrangement Rearrangement::reshaping(const Extents& inputExtents, const Extents& extents) {
    Rearrangement map{inputExtents};
    const bool isEmpty = elementCount(extents) == 0;
    // The elements of the last group, and how many of them the result's axes so far have told apart.
    std::uint64_t held = 1;
    std::uint64_t taken = 1;
    std::size_t next = 0;
    const auto startGroup = [&] {
        for (; next < inputExtents.size() && inputExtents[next] == 1; ++next)
            map.groups.push_back({next, next + 1});
        held = taken = 1;
    };
    for (const std::uint64_t extent : extents) {
        map.axes.push_back({extent});
        if (extent == 1 || isEmpty) continue;
        if (held == taken) {
            startGroup();
            map.groups.push_back({next, next});
        }
        for (taken *= extent; held < taken; map.groups.back().endAxis = next) held *= inputExtents[next++];
        for (Axis& earlier : map.axes) earlier.stride *= earlier.group == map.groups.size() - 1 ? extent : 1;
        map.axes.back().group = map.groups.size() - 1;
    }
    startGroup();
    return map;
}

Extents Rearrangement::extents() const {
    Extents all(axes.size());
    std::ranges::transform(axes, all.begin(), &Axis::extent);
    return all;
}

std::string Rearrangement::text() const {
    std::string all;
    for (const Axis& axis : axes) {
        const Group group = axis.group ? groups[*axis.group] : Group();
        all += fmt::format("{} {}-{} {},", axis.extent, group.firstAxis, group.endAxis, axis.stride);
    }
    return all;
}

std::optional<std::size_t> Rearrangement::inputAxisOf(std::size_t axis) const {
    if (!axes[axis].group) return std::nullopt;
    const Group group = groups[*axes[axis].group];
    const bool isSame =
        group.endAxis == group.firstAxis + 1 && inputExtents[group.firstAxis] == axes[axis].extent;
    return isSame ? std::optional(group.firstAxis) : std::nullopt;
}

Rearrangement::Cover Rearrangement::cover(const Selection& selection) const {
    Cover cover{Selection(inputExtents.size()), std::vector<std::uint64_t>(groups.size()),
                Strides(axes.size())};
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Group group = groups[index];
        const Extents extents = partOf(inputExtents, group);
        std::uint64_t first = 0;
        for (std::size_t axis = 0; axis < axes.size(); ++axis)
            first += axes[axis].group == index ? selection[axis].start * axes[axis].stride : 0;
        std::uint64_t lowest = first;
        std::uint64_t highest = first;
        const Axes moving = movingAxes(*this, index, selection);
        for (const std::size_t axis : moving) {
            cover.steps[axis] = selection[axis].step * static_cast<std::int64_t>(axes[axis].stride);
            (cover.steps[axis] < 0 ? lowest : highest) += (selection[axis].count - 1) * cover.steps[axis];
        }
        if (extents.size() == 1 && moving.size() == 1) {
            cover.ofInput[group.firstAxis] = {first, selection[moving[0]].count,
                                              std::exchange(cover.steps[moving[0]], 1)};
            continue;
        }
        // The box is whole along the axes after the first on which the two ends differ.
        Coordinates low = unravel(lowest, extents);
        const Coordinates high = unravel(highest, extents);
        bool isWhole = false;
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            if (isWhole) low[axis] = 0;
            cover.ofInput[group.firstAxis + axis] = {low[axis],
                                                     isWhole ? extents[axis] : high[axis] - low[axis] + 1};
            isWhole |= low[axis] != high[axis];
        }
        cover.starts[index] = first - ravel(low, extents);
    }
    return cover;
}

ConstTensor Rearrangement::view(const ConstTensor& covered, const Cover& cover,
                                const Extents& selected) const {
    const Strides own = mergesAxes() ? rowMajorStrides(covered.extents()) : covered.strides();
    std::int64_t offset = 0;
    for (std::size_t group = 0; group < groups.size(); ++group)
        offset += static_cast<std::int64_t>(cover.starts[group]) * own[groups[group].endAxis - 1];
    Strides strides = cover.steps;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (const auto group = axes[axis].group) strides[axis] *= own[groups[*group].endAxis - 1];
    }
    return {{covered.dtype(), selected, std::move(strides)},
            static_cast<const std::byte*>(covered.data) +
                offset * static_cast<std::int64_t>(byteSize(covered.dtype())),
            covered.device};
}

Tiling Rearrangement::tilingLike(const Tiling& ofCover, const Cover& cover,
                                 const Selection& selection) const {
    // Overlapping frames repeat values, but a tile must not grow without limit for that.
    constexpr std::uint64_t kMostRepeats = 4;
    constexpr std::uint64_t kLongestRun = 1U << 24;
    Extents counts(selection.size());
    std::ranges::transform(selection, counts.begin(), &Range::count);
    Extents cell(axes.size(), 1);
    Coordinates phase(axes.size());
    const Extents tile = ofCover.tileExtents();
    const Extents firstTile = ofCover[0].extents;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Group group = groups[index];
        const Axes moving = movingAxes(*this, index, selection);
        if (group.endAxis == group.firstAxis + 1 && moving.size() == 1) {
            cell[moving[0]] = tile[group.firstAxis];
            phase[moving[0]] = tile[group.firstAxis] - firstTile[group.firstAxis];
            continue;
        }
        // The shortest run of the group's elements that holds whole boxes.
        std::uint64_t run = 1;
        for (std::size_t axis = group.firstAxis; axis < group.endAxis; ++axis)
            run = std::min(run == 1 ? tile[axis] : run * std::min(ofCover.extents()[axis], kLongestRun),
                           kLongestRun);
        std::uint64_t room = kMostRepeats * run;
        for (const std::size_t axis : moving) {
            cell[axis] =
                std::clamp<std::uint64_t>(std::min(run / std::abs(cover.steps[axis]), room), 1, counts[axis]);
            room /= cell[axis];
        }
    }
    return {std::move(counts), std::move(cell), std::move(phase)};
}

} // namespace h5prism::datasets
