#include "engine/datasets/views/volume/pool.hpp"

#include "engine/ops/render/grid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace h5prism::datasets {

Pool::Pool(const Box& box, Extents step, Rendering rendering)
    : step_(std::move(step)), rendering_(rendering) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        box_.origin.push_back(box.origin[axis] / step_[axis]);
        box_.extents.push_back(divideUp(box.origin[axis] + box.extents[axis], step_[axis]) -
                               box_.origin[axis]);
    }
    cells_.assign(elementCount(box_.extents), {rendering == Rendering::Max ? -HUGE_VAL : 0, 0});
}

inline void Pool::addTo(Cell& cell, double value, double count) const {
    cell.value = rendering_ == Rendering::Max ? std::max(cell.value, value) : cell.value + value;
    cell.count += count;
}

std::size_t Pool::rowAt(std::uint64_t z, std::uint64_t y) const {
    return ((z - box_.origin[0]) * box_.extents[1] + y - box_.origin[1]) * box_.extents[2];
}

double Pool::overlap(std::size_t axis, std::uint64_t cell, std::uint64_t first, std::uint64_t count) const {
    const std::uint64_t begin = cell * step_[axis];
    return static_cast<double>(std::min(begin + step_[axis], first + count) - std::max(begin, first));
}

/// `visit` gets the cell's number in this pool, and its coordinates in the whole grid.
template <class Visit>
void Pool::forEachCell(const Visit& visit) const {
    std::size_t number = 0;
    for (std::uint64_t z = box_.origin[0]; z < box_.origin[0] + box_.extents[0]; ++z) {
        for (std::uint64_t y = box_.origin[1]; y < box_.origin[1] + box_.extents[1]; ++y) {
            for (std::uint64_t x = box_.origin[2]; x < box_.origin[2] + box_.extents[2]; ++x)
                visit(number++, z, y, x);
        }
    }
}

template <class Real>
void Pool::add(const Box& box, const Real* values, const Strides& strides) {
    const int shift = std::countr_zero(step_[2]);
    const std::uint64_t lead = box.origin[2] - box_.origin[2] * step_[2];
    const std::uint64_t width = box.extents[2];
    for (std::uint64_t z = 0; z < box.extents[0]; ++z) {
        for (std::uint64_t y = 0; y < box.extents[1]; ++y) {
            const Real* const row = values + z * strides[0] + y * strides[1];
            Cell* const cells =
                &cells_[rowAt((box.origin[0] + z) / step_[0], (box.origin[1] + y) / step_[1])];
            for (std::uint64_t x = 0; x < width; ++x) {
                if (!std::isnan(row[x])) addTo(cells[(lead + x) >> shift], row[x], 1);
                else if (ops::isUnreadable(row[x])) cells[(lead + x) >> shift].count = NAN;
            }
        }
    }
}

template void Pool::add(const Box&, const float*, const Strides&);
template void Pool::add(const Box&, const double*, const Strides&);

void Pool::fill(const Box& box, double value) {
    if (ops::isUnreadable(value)) std::ranges::fill(cells_, Cell{0, NAN});
    if (std::isnan(value)) return;
    const auto within = [&](std::size_t axis, std::uint64_t cell) {
        return overlap(axis, cell, box.origin[axis], box.extents[axis]);
    };
    forEachCell([&](std::size_t number, std::uint64_t z, std::uint64_t y, std::uint64_t x) {
        const double count = within(0, z) * within(1, y) * within(2, x);
        addTo(cells_[number], rendering_ == Rendering::Max ? value : value * count, count);
    });
}

void Pool::merge(const Pool& part) {
    part.forEachCell([&](std::size_t number, std::uint64_t z, std::uint64_t y, std::uint64_t x) {
        addTo(cells_[rowAt(z, y) + x - box_.origin[2]], part.cells_[number].value, part.cells_[number].count);
    });
}

template <class Real>
void Pool::write(Real* grid, const Strides& strides, const Extents& extents) const {
    forEachCell([&](std::size_t number, std::uint64_t z, std::uint64_t y, std::uint64_t x) {
        const Cell& cell = cells_[number];
        double divisor = rendering_ == Rendering::Shaded ? cell.count : 1;
        if (rendering_ == Rendering::Sum)
            divisor =
                overlap(0, z, 0, extents[0]) * overlap(1, y, 0, extents[1]) * overlap(2, x, 0, extents[2]);
        const double value = cell.count == 0 ? NAN : cell.value / divisor;
        grid[z * strides[0] + y * strides[1] + x] =
            static_cast<Real>(std::isnan(cell.count) ? ops::unreadableCell() : value);
    });
}

template void Pool::write(float*, const Strides&, const Extents&) const;
template void Pool::write(double*, const Strides&, const Extents&) const;

} // namespace h5prism::datasets
