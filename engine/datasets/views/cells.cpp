#include "engine/datasets/views/cells.hpp"

#include "engine/core/missing.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace h5prism::datasets {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// Sums are kept scaled by this, so that no number of finite values can overflow them.
constexpr double kSumScale = 0x1p-64;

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

/// Not finite if any value is not.
template <class Real>
double sumOf(const Real* values, std::size_t count) {
    constexpr std::size_t kChains = 8;
    double sum = 0;
    std::size_t i = 0;
    if (count >= 2 * kChains) {
        double sums[kChains]{};
        for (; i + kChains <= count; i += kChains) {
#pragma GCC unroll 8
            for (std::size_t chain = 0; chain < kChains; ++chain) sums[chain] += values[i + chain];
        }
        for (const double each : sums) sum += each;
    }
    for (; i < count; ++i) sum += values[i];
    return sum;
}

/// `extents` with a last one of 1, to step through rows.
Extents rowsOf(Extents extents) {
    extents.back() = 1;
    return extents;
}

} // namespace

Cells::Cells(const Box& box, Extents step, Extents extents, Merge merge)
    : step_(std::move(step)), extents_(std::move(extents)), merge_(merge) {
    for (std::size_t axis = 0; axis < step_.size(); ++axis) {
        first_.push_back(box.origin[axis] / step_[axis]);
        counts_.push_back(divideUp(box.origin[axis] + box.extents[axis], step_[axis]) - first_.back());
    }
    strides_ = rowMajorStrides(counts_);
    cells_.assign(elementCount(counts_), keepsExtremes() ? Cell{kInfinity, -kInfinity, 0} : Cell{0, 0, 0});
}

inline void Cells::addOne(Cell& cell, double value, double times) const {
    if (!std::isfinite(value)) {
        cell.marks |= !std::isnan(value) ? markOf(value) : isMissing(value) ? HasMissing : HasNan;
        return;
    }
    cell.marks |= HasFinite;
    if (keepsExtremes()) {
        cell.first = std::min(cell.first, value);
        cell.second = std::max(cell.second, value);
    } else if (merge_ == Merge::Mean) {
        cell.first += value * kSumScale * times;
        cell.second += times;
    }
}

/// `take` gets the values along the last axis that fall into one cell, and declines them unless all are
/// finite.
template <class Real>
void Cells::forEachRowOfCell(const Box& box, std::span<const Real> values, const auto& take) {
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
            if (take(*cell, next, count)) cell->marks |= HasFinite;
            else std::for_each(next, next + count, [&](double value) { addOne(*cell, value, 1); });
            next += count;
        }
    } while (advance(at, rows));
}

/// The element in the middle of the grid's cell `index` along an axis.
std::uint64_t Cells::middleOf(std::size_t axis, std::uint64_t index) const {
    const std::uint64_t begin = (first_[axis] + index) * step_[axis];
    return begin + std::min(step_[axis], extents_[axis] - begin) / 2;
}

/// `valueAt` takes an offset among the row-major elements of `box`.
void Cells::pickMiddles(const Box& box, const auto& valueAt) {
    const Strides strides = rowMajorStrides(box.extents);
    Coordinates at(counts_.size());
    for (Cell& cell : cells_) {
        std::uint64_t offset = 0;
        bool inside = true;
        for (std::size_t axis = 0; axis < at.size(); ++axis) {
            const std::uint64_t index = middleOf(axis, at[axis]) - box.origin[axis];
            inside = inside && index < box.extents[axis];
            offset += index * strides[axis];
        }
        if (inside) cell = {valueAt(offset), 1, cell.marks};
        advance(at, counts_);
    }
}

template <class Real>
void Cells::add(const Box& box, std::span<const Real> values) {
    if (keepsExtremes()) {
        forEachRowOfCell(box, values, [](Cell& cell, const Real* inCell, std::size_t count) {
            const Bounds<Real> bounds = boundsOf(inCell, count);
            if (bounds.zero != 0) return false;
            cell.first = std::min<double>(cell.first, bounds.low);
            cell.second = std::max<double>(cell.second, bounds.high);
            return true;
        });
    } else if (merge_ == Merge::Mean) {
        forEachRowOfCell(box, values, [](Cell& cell, const Real* inCell, std::size_t count) {
            const double sum = sumOf(inCell, count);
            if (!std::isfinite(sum)) return false;
            cell.first += sum * kSumScale;
            cell.second += static_cast<double>(static_cast<std::int64_t>(count));
            return true;
        });
    } else {
        forEachRowOfCell(box, values, [](Cell&, const Real* inCell, std::size_t count) {
            return std::isfinite(sumOf(inCell, count));
        });
        pickMiddles(box, [&](std::uint64_t offset) -> double { return values[offset]; });
    }
}

template void Cells::add(const Box&, std::span<const float>);
template void Cells::add(const Box&, std::span<const double>);

void Cells::fill(const Box& box, double value) {
    Coordinates at(counts_.size());
    for (Cell& cell : cells_) {
        double times = 1;
        for (std::size_t axis = 0; axis < at.size(); ++axis) {
            const std::uint64_t begin = (first_[axis] + at[axis]) * step_[axis];
            const std::uint64_t end = std::min(begin + step_[axis], box.origin[axis] + box.extents[axis]);
            times *= static_cast<double>(end - std::max(begin, box.origin[axis]));
        }
        addOne(cell, value, times);
        advance(at, counts_);
    }
    if (merge_ == Merge::Nearest) pickMiddles(box, [value](std::uint64_t) { return value; });
}

void Cells::merge(const Cells& finer) {
    const std::size_t last = step_.size() - 1;
    const bool extremes = keepsExtremes();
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
            to->first = extremes ? std::min(to->first, cell.first) : to->first + cell.first;
            to->second = extremes ? std::max(to->second, cell.second) : to->second + cell.second;
            to->marks |= cell.marks;
            if (--left != 0) continue;
            left = ratio[last];
            ++to;
        }
    } while (advance(at, rows));
}

inline double Cells::valueOf(const Cell& cell) const {
    if (keepsExtremes())
        return (cell.marks & HasFinite) == 0 ? kNan : merge_ == Merge::Min ? cell.first : cell.second;
    if (cell.second == 0) return kNan;
    return merge_ == Merge::Mean ? cell.first / cell.second / kSumScale : cell.first;
}

Picture Cells::pictureOf(const auto& value) const {
    Picture made{.step = step_};
    for (std::size_t axis = 0; axis < step_.size(); ++axis) {
        const std::uint64_t begin = first_[axis] * step_[axis];
        made.box.origin.push_back(begin);
        made.box.extents.push_back(std::min(counts_[axis] * step_[axis], extents_[axis] - begin));
    }
    made.marks.resize(cells_.size());
    std::ranges::transform(cells_, made.marks.begin(), &Cell::marks);
    made.values.resize(cells_.size() * sizeof(double));
    std::ranges::transform(cells_, mergedValues(made).begin(), value);
    return made;
}

Picture Cells::picture() const {
    return pictureOf([this](const Cell& cell) { return valueOf(cell); });
}

Picture Cells::envelope() const {
    Picture made = pictureOf(&Cell::second);
    made.lows.resize(cells_.size());
    std::ranges::transform(cells_, made.lows.begin(), &Cell::first);
    return made;
}

void flagNonFinite(Picture& picture) {
    constexpr std::size_t kAlwaysFlagged = 16;
    const std::vector<std::uint8_t>& marks = picture.marks;
    const std::span<double> values = mergedValues(picture);
    int kinds = 0;
    for (const std::uint8_t each : marks) kinds |= each;
    // A cell that holds several kinds of value shows the last of them.
    for (const double flag : {kNan, -kInfinity, kInfinity}) {
        const int kind = markOf(flag);
        if ((kinds & kind) == 0) continue;
        const auto mixed = static_cast<std::size_t>(std::ranges::count_if(
            marks, [kind](int each) { return (each & kind) != 0 && (each & HasFinite) != 0; }));
        const int spared = mixed > std::max(marks.size() / 4, kAlwaysFlagged) ? HasFinite : 0;
        for (std::size_t i = 0; i < marks.size(); ++i) {
            if ((marks[i] & (kind | spared)) == kind) values[i] = flag;
        }
    }
}

std::span<double> mergedValues(Picture& picture) {
    return {reinterpret_cast<double*>(picture.values.data()), picture.values.size() / sizeof(double)};
}

} // namespace h5prism::datasets
