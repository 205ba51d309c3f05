#include "engine/core/records/picture.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism {
namespace {

template <class T>
double partOf(T value, ComplexPart part) {
    if constexpr (kIsComplex<T>) {
        switch (part) {
        case ComplexPart::Real: return toDouble(value.re);
        case ComplexPart::Imag: return toDouble(value.im);
        case ComplexPart::Abs: return magnitude(value);
        case ComplexPart::Phase: break;
        }
        return phase(value);
    } else {
        return part == ComplexPart::Abs ? std::abs(toDouble(value)) : toDouble(value);
    }
}

} // namespace

Axes Cut::axes() const {
    Axes kept;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        if (!selection[axis].dropped && std::ranges::find(folds, axis, &ReducedAxis::axis) == folds.end())
            kept.push_back(axis);
    }
    return kept;
}

Box Cut::bounds() const {
    Box box;
    for (const std::size_t axis : axes()) {
        box.origin.push_back(selection[axis].start);
        box.extents.push_back(selection[axis].count);
    }
    return box;
}

std::string Cut::formula(bool complex) const {
    const auto takePart = [&](const std::string& of) {
        if (part == ComplexPart::Abs) return "|" + of + "|";
        return complex ? std::string(complexPartName(part)) + "(" + of + ")" : of;
    };
    std::string operations;
    for (std::size_t i = 0; i < folds.size(); ++i) {
        if (i > 0 && folds[i].op == folds[i - 1].op) continue;
        operations.append(i > 0 ? " " : "").append(reduceOpName(folds[i].op));
    }
    if (folds.empty()) return takePart("x");
    return partFirst && takePart("x") != "x" ? operations + " " + takePart("x") : takePart(operations);
}

CellMark markOf(double value) {
    if (std::isfinite(value)) return HasFinite;
    return std::isnan(value) ? HasNan : value > 0 ? HasPlusInfinity : HasMinusInfinity;
}

bool Total::agreesWith(const Total& other) const {
    const double allowed = tolerance + other.tolerance;
    const auto near = [allowed](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= allowed;
    };
    // Only the text has every digit of an integer. Zeros may differ in sign.
    return allowed == 0 && re != 0 ? text == other.text : near(re, other.re) && near(im, other.im);
}

bool Picture::isExact() const {
    return std::ranges::all_of(step, [](std::uint64_t elements) { return elements == 1; });
}

Extents Picture::cells() const {
    Extents counts(step.size());
    for (std::size_t axis = 0; axis < step.size(); ++axis)
        counts[axis] = divideUp(box.extents[axis], step[axis]);
    return counts;
}

Box Picture::cellBox(const Coordinates& cell) const {
    Box part = box;
    for (std::size_t axis = 0; axis < step.size(); ++axis) {
        const std::uint64_t offset = cell[axis] * step[axis];
        part.origin[axis] += offset;
        part.extents[axis] = std::min(step[axis], box.extents[axis] - offset);
    }
    return part;
}

void widen(DType dtype, const void* elements, ComplexPart part, std::span<double> into) {
    visitDType(dtype, [&]<class T>(TypeTag<T>) {
        using Element = std::conditional_t<std::is_same_v<T, Bit>, std::uint8_t, T>;
        const auto* from = static_cast<const Element*>(elements);
        for (std::size_t i = 0; i < into.size(); ++i) into[i] = partOf(from[i], part);
    });
}

void widenFrom(long double origin, DType dtype, const void* elements, ComplexPart part,
               std::span<double> into) {
    const auto countFromOrigin = [&](const auto* values) {
        for (std::size_t i = 0; i < into.size(); ++i)
            into[i] = static_cast<double>(static_cast<long double>(values[i]) - origin);
    };
    const bool keepsDigits = origin != 0 && part == ComplexPart::Real;
    if (keepsDigits && dtype == DType::Int64)
        return countFromOrigin(static_cast<const std::int64_t*>(elements));
    if (keepsDigits && dtype == DType::UInt64)
        return countFromOrigin(static_cast<const std::uint64_t*>(elements));
    widen(dtype, elements, part, into);
    if (origin != 0) countFromOrigin(into.data());
}

long double originBetween(double low, double high) {
    const double size = std::min(std::abs(low), std::abs(high));
    if (!(low <= high && size >= 0x1p53 && size <= 0x1p64 && high - low < size * 0x1p-30)) return 0;
    long double round = 1e4; // More than rounding may have moved `low`.
    while (round < high - low) round *= 10;
    return std::round(low / round) * round;
}

} // namespace h5prism
