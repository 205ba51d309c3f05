#include "engine/core/tiling.hpp"

#include <algorithm>
#include <utility>

namespace h5prism {

Tiling::Tiling(Extents extents, Extents cell, Coordinates phase)
    : extents_(std::move(extents)),
      cell_(std::move(cell)),
      phase_(std::move(phase)),
      counts_(extents_.size()) {
    phase_.resize(extents_.size());
    for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
        cell_.at(axis) = std::max<std::uint64_t>(cell_.at(axis), 1);
        phase_[axis] %= cell_[axis];
        counts_[axis] = extents_[axis] == 0 ? 0 : divideUp(phase_[axis] + extents_[axis], cell_[axis]);
    }
    size_ = elementCount(counts_);
}

Box Tiling::operator[](std::uint64_t index) const {
    Box box{unravel(index, counts_), Extents(extents_.size())};
    for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
        const std::uint64_t cellStart = box.origin[axis] * cell_[axis];
        box.origin[axis] = std::max(cellStart, phase_[axis]) - phase_[axis];
        box.extents[axis] =
            std::min(cellStart + cell_[axis] - phase_[axis], extents_[axis]) - box.origin[axis];
    }
    return box;
}

Extents Tiling::tileExtents() const {
    Extents tile(extents_.size());
    for (std::size_t axis = 0; axis < tile.size(); ++axis) tile[axis] = std::min(cell_[axis], extents_[axis]);
    return tile;
}

Tiling Tiling::joinedInRows(std::uint64_t elements) const {
    if (size_ == 0) return *this;
    Extents cell = cell_;
    Extents tile = tileExtents();
    for (std::size_t axis = cell.size(); axis-- > 0;) {
        const std::uint64_t across = elementCount(tile) / tile[axis];
        const std::uint64_t room = elements / across;
        if (room < extents_[axis]) {
            cell[axis] *= std::max<std::uint64_t>(room / cell[axis], 1);
            if (counts_[axis] > 1) break;
        } else {
            cell[axis] *= counts_[axis];
            tile[axis] = extents_[axis];
        }
    }
    return {extents_, std::move(cell), phase_};
}

Tiling Tiling::joinedInCubes(std::uint64_t elements) const {
    Tiling joined = *this;
    while (joined.size_ > 1) {
        const Extents tile = joined.tileExtents();
        std::size_t shortest = tile.size();
        for (std::size_t axis = tile.size(); axis-- > 0;) {
            if (joined.counts_[axis] > 1 && (shortest == tile.size() || tile[axis] < tile[shortest]))
                shortest = axis;
        }
        Tiling larger = joined.doubled(shortest);
        if (elementCount(larger.tileExtents()) > elements) break;
        joined = std::move(larger);
    }
    return joined;
}

Tiling Tiling::doubled(std::size_t axis) const {
    Extents cell = cell_;
    cell[axis] *= 2;
    return {extents_, std::move(cell), phase_};
}

Tiling Tiling::grownToSpan(const Extents& spanned, std::uint64_t elements) const {
    Tiling grown = *this;
    for (std::size_t axis = spanned.size(); axis-- > 0;) {
        while (grown.cell_[axis] < spanned[axis] &&
               elementCount(grown.doubled(axis).tileExtents()) <= elements)
            grown = grown.doubled(axis);
    }
    return grown;
}

Tiling Tiling::withLength(std::size_t axis, std::uint64_t length) const {
    Extents cell = cell_;
    Coordinates phase = phase_;
    cell[axis] = length;
    phase[axis] = 0;
    return {extents_, std::move(cell), std::move(phase)};
}

Tiling Tiling::without(const Axes& axes) const {
    Axes kept = allAxes(extents_.size());
    std::erase_if(kept, [&](std::size_t axis) { return std::ranges::count(axes, axis) != 0; });
    const auto ofKept = [&](const Extents& all) {
        Extents some(kept.size());
        std::ranges::transform(kept, some.begin(), [&](std::size_t axis) { return all[axis]; });
        return some;
    };
    return {ofKept(extents_), ofKept(cell_), ofKept(phase_)};
}

Tiling Tiling::within(const Box& box) const {
    Coordinates phase = phase_;
    for (std::size_t axis = 0; axis < phase.size(); ++axis) phase[axis] += box.origin[axis];
    return {box.extents, cell_, std::move(phase)};
}

Tiling tileInRows(const Extents& extents, std::uint64_t elements) {
    return Tiling(extents, Extents(extents.size(), 1)).joinedInRows(elements);
}

Box placeWithin(const Box& outer, Box inner) {
    for (std::size_t axis = 0; axis < inner.origin.size(); ++axis) inner.origin[axis] += outer.origin[axis];
    return inner;
}

} // namespace h5prism
