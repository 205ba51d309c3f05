#pragma once

#include "engine/core/selection.hpp"
#include "engine/core/tensor.hpp"
#include "engine/core/tiling.hpp"

#include <optional>

namespace h5prism::datasets {

/// Where the elements of a rearranged array lie in its input. The input's axes are divided into groups of
/// neighbours. A step along an axis of the result moves by a fixed number of elements within one group.
struct Rearrangement {
    struct Group {
        std::size_t firstAxis = 0;
        std::size_t endAxis = 0;
    };
    struct Axis {
        std::uint64_t extent = 1;
        /// A new axis has none.
        std::optional<std::size_t> group{};
        std::uint64_t stride = 1;
    };

    /// What must be read of the input for a selection of the result.
    struct Cover {
        Selection ofInput;
        /// For each group, how many of its elements in `ofInput` come before the selection's first one.
        std::vector<std::uint64_t> starts;
        /// For each axis of the result, the step among those elements.
        Strides steps;
    };

    Extents inputExtents;
    std::vector<Group> groups{};
    std::vector<Axis> axes{};

    /// Each axis of the input is a group, and the result has no axes yet.
    [[nodiscard]] static Rearrangement ofEachAxis(const Extents& inputExtents);
    /// The map for a reshape, with the smallest groups that there can be.
    [[nodiscard]] static Rearrangement reshaping(const Extents& inputExtents, const Extents& extents);

    [[nodiscard]] Extents extents() const;
    [[nodiscard]] std::string text() const;
    /// The input's axis that an axis of the result takes over whole. Empty for a new, split or merged axis.
    [[nodiscard]] std::optional<std::size_t> inputAxisOf(std::size_t axis) const;

    /// The selection is not empty.
    [[nodiscard]] Cover cover(const Selection& selection) const;
    /// Whether a group has several axes, so that steps run on from one of the input's axes into the next.
    [[nodiscard]] bool mergesAxes() const { return groups.size() != inputExtents.size(); }
    /// The selection's values, which have these extents, among those of its cover. If axes are merged, the
    /// cover's values must have no gaps.
    [[nodiscard]] ConstTensor view(const ConstTensor& covered, const Cover& cover,
                                   const Extents& selected) const;
    /// Tiles for a selection of the result that line up with `ofCover`, the tiles of what it reads of the
    /// input.
    [[nodiscard]] Tiling tilingLike(const Tiling& ofCover, const Cover& cover,
                                    const Selection& selection) const;
};

} // namespace h5prism::datasets
