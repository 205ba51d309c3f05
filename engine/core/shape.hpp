#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace h5prism {

inline constexpr std::size_t kMaxRank = 32;

/// One number for each axis, slowest axis first. Empty for a scalar.
using Extents = std::vector<std::uint64_t>;
using Coordinates = std::vector<std::uint64_t>;
using Strides = std::vector<std::int64_t>;
using Axes = std::vector<std::size_t>;

/// A rectangular part of an array.
struct Box {
    Coordinates origin;
    Extents extents;

    bool operator==(const Box&) const = default;
};

[[nodiscard]] constexpr std::uint64_t divideUp(std::uint64_t count, std::uint64_t size) {
    return count / size + (count % size != 0 ? 1 : 0);
}

[[nodiscard]] constexpr std::uint64_t roundUp(std::uint64_t count, std::uint64_t multiple) {
    return divideUp(count, multiple) * multiple;
}

/// Throws DimensionTooLarge past 2^63 - 1.
[[nodiscard]] std::uint64_t checkedProduct(std::uint64_t a, std::uint64_t b);
/// Throws DimensionTooLarge past 2^63 - 1.
[[nodiscard]] std::uint64_t elementCount(const Extents& extents);
[[nodiscard]] Strides rowMajorStrides(const Extents& extents);
[[nodiscard]] Box wholeBox(const Extents& extents);

/// The coordinates of the `index`th element in row-major order.
[[nodiscard]] Coordinates unravel(std::uint64_t index, const Extents& extents);
/// The row-major index of the element at these coordinates.
[[nodiscard]] std::uint64_t ravel(const Coordinates& at, const Extents& extents);
/// Stands for a row-major index where there is no such element. It sorts last.
inline constexpr std::uint64_t kNowhere = ~std::uint64_t{0};
/// The row-major index, in an array of `extents`, of element `index` of `box`. Keeps kNowhere.
[[nodiscard]] std::uint64_t indexInWhole(std::uint64_t index, const Box& box, const Extents& extents);
/// Steps to the next element in row-major order; false, and all zero again, after the last.
bool advance(Coordinates& at, const Extents& extents);

/// 0, 1, ..., rank - 1.
[[nodiscard]] Axes allAxes(std::size_t rank);
/// Number `i` of the result is number `order[i]` of `values`. An empty order changes nothing.
template <class T>
[[nodiscard]] std::vector<T> reordered(const std::vector<T>& values, const Axes& order) {
    std::vector<T> result = values;
    for (std::size_t i = 0; i < order.size(); ++i) result[i] = values.at(order[i]);
    return result;
}
[[nodiscard]] Axes inverseOrder(const Axes& order);
/// Counts negative axes from the end. Throws InvalidArgument for one that is repeated or outside.
[[nodiscard]] Axes resolveAxes(const std::vector<std::int64_t>& axes, std::size_t rank);

/// "4 x 14 x 3276", or "scalar".
[[nodiscard]] std::string formatExtents(const Extents& extents);
/// "[2, 7, 1200]".
[[nodiscard]] std::string formatCoordinates(const Coordinates& at);

} // namespace h5prism
