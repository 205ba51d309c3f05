#pragma once

#include "engine/core/dtype.hpp"

#include <array>
#include <vector>

namespace h5prism {

/// The coordinates along an axis, as much of them as a ruler needs.
struct Graduation {
    /// A longer axis is known at only this many places, and is interpolated between them.
    static constexpr std::uint64_t kMostValues = 1 << 17;

    /// Neighbours may be equal. One value alone, or any that is not finite, gives Neither.
    enum class Order : std::uint8_t { Rising, Falling, Neither };

    std::uint64_t extent = 0;
    Order order = Order::Neither;
    DType dtype = DType::Float64;
    /// The coordinates less `origin()`, at every `spacing`th index and at the last index. For an axis of bin
    /// edges, these are the middles of the bins.
    std::vector<double> values;
    std::uint64_t spacing = 1;
    /// These three are empty unless the file has them and `spacing` is 1. The first two count from
    /// `origin()`.
    std::vector<double> starts;
    std::vector<double> ends;
    std::vector<double> errors;
    /// `starts` and `ends` are the edges of a histogram's bins.
    bool isHistogram = false;
    /// The origin is the sum of two doubles, as one cannot hold every 64-bit integer.
    std::array<double, 2> originParts{};

    /// 0, or a round number close to coordinates that differ only in their last digits.
    [[nodiscard]] long double origin() const {
        return static_cast<long double>(originParts[0]) + originParts[1];
    }
    [[nodiscard]] bool isOrdered() const { return order != Order::Neither; }
};

} // namespace h5prism
