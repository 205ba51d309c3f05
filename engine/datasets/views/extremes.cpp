#include "engine/datasets/views/extremes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace h5prism::datasets {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// A dip stands out when it is this many times deeper than its neighbours' values are apart.
constexpr double kDipDepth = 3;

template <class Real>
struct Bounds {
    Real low;
    Real high;
    Real zero; ///< NaN if any value is not finite; `low` and `high` then mean nothing.
};

/// Compilers do not vectorise a search for floating-point extremes by themselves.
template <class Real>
Bounds<Real> boundsOf(const Real* values, std::size_t count) {
    using Vector [[gnu::vector_size(16)]] = Real;
    constexpr std::size_t kLanes = sizeof(Vector) / sizeof(Real);
    constexpr std::size_t kChains = 4;
    Bounds<Real> bounds{values[0], values[0], 0};
    std::size_t i = 0;
    if (count >= kChains * kLanes) {
        Vector low[kChains];
        Vector high[kChains];
        Vector zero[kChains]{};
        std::memcpy(low, values, sizeof low);
        std::memcpy(high, values, sizeof high);
        for (; i + kChains * kLanes <= count; i += kChains * kLanes) {
#pragma GCC unroll 4
            for (std::size_t chain = 0; chain < kChains; ++chain) {
                Vector next;
                std::memcpy(&next, values + i + chain * kLanes, sizeof next);
                low[chain] = low[chain] < next ? low[chain] : next;
                high[chain] = high[chain] > next ? high[chain] : next;
                zero[chain] += next * 0;
            }
        }
#pragma GCC unroll 4
        for (std::size_t chain = 1; chain < kChains; ++chain) {
            low[0] = low[0] < low[chain] ? low[0] : low[chain];
            high[0] = high[0] > high[chain] ? high[0] : high[chain];
            zero[0] += zero[chain];
        }
        for (std::size_t lane = 0; lane < kLanes; ++lane) {
            bounds.low = std::min<Real>(bounds.low, low[0][lane]);
            bounds.high = std::max<Real>(bounds.high, high[0][lane]);
            bounds.zero += zero[0][lane];
        }
    }
    for (; i < count; ++i) {
        bounds.low = std::min(bounds.low, values[i]);
        bounds.high = std::max(bounds.high, values[i]);
        bounds.zero += values[i] * 0;
    }
    return bounds;
}

/// `extents` with a last one of 1, to step through rows.
Extents rowsOf(Extents extents) {
    extents.back() = 1;
    return extents;
}

} // namespace

inline void Extremes::Cell::add(const Cell& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    marks |= other.marks;
}

inline void Extremes::Cell::add(double value) {
    if (std::isfinite(value)) add({value, value, HasFinite});
    else if (std::isnan(value)) marks |= HasNan;
    else marks |= value > 0 ? HasPlusInfinity : HasMinusInfinity;
}

Extremes::Extremes(const Box& box, Extents step) : step_(std::move(step)) {
    for (std::size_t axis = 0; axis < step_.size(); ++axis) {
        first_.push_back(box.origin[axis] / step_[axis]);
        counts_.push_back(divideUp(box.origin[axis] + box.extents[axis], step_[axis]) - first_.back());
    }
    strides_ = rowMajorStrides(counts_);
    cells_.assign(elementCount(counts_), {kInfinity, -kInfinity, 0});
}

template <class Real>
void Extremes::add(const Box& box, std::span<const Real> values) {
    const std::size_t last = step_.size() - 1;
    const std::uint64_t width = step_[last];
    const Extents rows = rowsOf(box.extents);
    Coordinates at(rows.size());
    const Real* next = values.data();
    do {
        Cell* cell = cells_.data();
        for (std::size_t axis = 0; axis <= last; ++axis)
            cell += ((box.origin[axis] + at[axis]) / step_[axis] - first_[axis]) * strides_[axis];
        const Real* const end = next + box.extents[last];
        for (std::uint64_t count = width - box.origin[last] % width; next < end; ++cell, count = width) {
            count = std::min<std::uint64_t>(count, end - next);
            const Bounds<Real> bounds = boundsOf(next, count);
            if (bounds.zero == 0) cell->add({bounds.low, bounds.high, HasFinite});
            else std::for_each(next, next + count, [cell](double value) { cell->add(value); });
            next += count;
        }
    } while (advance(at, rows));
}

template void Extremes::add(const Box&, std::span<const float>);
template void Extremes::add(const Box&, std::span<const double>);

void Extremes::fill(double value) {
    for (Cell& cell : cells_) cell.add(value);
}

void Extremes::merge(const Extremes& finer) {
    const std::size_t last = step_.size() - 1;
    Extents ratio;
    Box common; // In the finer grid's cells.
    for (std::size_t axis = 0; axis <= last; ++axis) {
        ratio.push_back(step_[axis] / finer.step_[axis]);
        const std::uint64_t begin = std::max(first_[axis] * ratio[axis], finer.first_[axis]);
        const std::uint64_t end =
            std::min((first_[axis] + counts_[axis]) * ratio[axis], finer.first_[axis] + finer.counts_[axis]);
        if (begin >= end) return;
        common.origin.push_back(begin);
        common.extents.push_back(end - begin);
    }
    const Extents rows = rowsOf(common.extents);
    Coordinates at(rows.size());
    do {
        Cell* to = cells_.data();
        const Cell* from = finer.cells_.data();
        for (std::size_t axis = 0; axis <= last; ++axis) {
            const std::uint64_t index = common.origin[axis] + at[axis];
            to += (index / ratio[axis] - first_[axis]) * strides_[axis];
            from += (index - finer.first_[axis]) * finer.strides_[axis];
        }
        std::uint64_t left = ratio[last] - common.origin[last] % ratio[last];
        for (const Cell& cell : std::span(from, common.extents[last])) {
            to->add(cell);
            if (--left != 0) continue;
            left = ratio[last];
            ++to;
        }
    } while (advance(at, rows));
}

std::vector<double> Extremes::finiteRange() const {
    Cell all{kInfinity, -kInfinity, 0};
    for (const Cell& cell : cells_) all.add(cell);
    if ((all.marks & HasFinite) == 0) return {};
    return {all.low, all.high};
}

double Extremes::shownValue(const Cell& cell) {
    if ((cell.marks & HasPlusInfinity) != 0) return kInfinity;
    if ((cell.marks & HasFinite) != 0) return cell.high;
    return (cell.marks & HasMinusInfinity) != 0 ? -kInfinity : kNan;
}

/// A lone dead pixel, NaN or minus infinity shows too, unless it would hide a peak.
inline double Extremes::standingOut(const Cell& cell, const Cell& before, const Cell& after,
                                    double otherwise) {
    const double low = std::min(before.low, after.low);
    const double high = std::max(before.high, after.high);
    const int lone = cell.marks & ~(before.marks | after.marks);
    if (lone == 0 && low - cell.low <= kDipDepth * (high - low)) return otherwise;
    if ((lone & HasFinite) != 0 || otherwise - high > high - low) return otherwise;
    if ((lone & HasMinusInfinity) != 0) return -kInfinity;
    if ((lone & HasNan) != 0) return kNan;
    return (cell.marks & HasFinite) != 0 ? cell.low : otherwise;
}

void Extremes::choose(std::span<double> shown) const {
    std::ranges::transform(cells_, shown.begin(), shownValue);
    for (std::size_t axis = 0; axis < step_.size(); ++axis) {
        const std::uint64_t count = counts_[axis];
        if (step_[axis] == 1 || count < 3) continue;
        const std::int64_t stride = strides_[axis];
        for (std::size_t index = 0; index < cells_.size();) {
            for (std::uint64_t position = 0; position < count; ++position) {
                // At an edge, both neighbours are on one side.
                const std::int64_t before = position == 0 ? 2 * stride : -stride;
                const std::int64_t after = position == count - 1 ? -2 * stride : stride;
                for (const std::size_t end = index + stride; index < end; ++index) {
                    const Cell* cell = &cells_[index];
                    shown[index] = standingOut(*cell, cell[before], cell[after], shown[index]);
                }
            }
        }
    }
}

Picture Extremes::picture(const Extents& extents, bool envelope) const {
    Picture made{.step = step_};
    for (std::size_t axis = 0; axis < step_.size(); ++axis) {
        const std::uint64_t begin = first_[axis] * step_[axis];
        made.box.origin.push_back(begin);
        made.box.extents.push_back(std::min(counts_[axis] * step_[axis], extents[axis] - begin));
    }
    made.marks.resize(cells_.size());
    std::ranges::transform(cells_, made.marks.begin(), &Cell::marks);
    made.values.resize(cells_.size() * sizeof(double));
    const std::span shown(reinterpret_cast<double*>(made.values.data()), cells_.size());
    if (envelope) {
        made.lows.resize(cells_.size());
        std::ranges::transform(cells_, made.lows.begin(), &Cell::low);
        std::ranges::transform(cells_, shown.begin(), &Cell::high);
    } else {
        choose(shown);
    }
    return made;
}

} // namespace h5prism::datasets
