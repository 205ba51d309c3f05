#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::stream {
class BoxRelay;
}

namespace h5prism::datasets {

/// Two arrays of the same extents and with exact integers, and what to do with them.
struct ArrayPair {
    stream::Array a;
    stream::Array b;
    Tolerance tolerance;
    /// If set, it takes the values of a - b.
    stream::BoxRelay* difference = nullptr;
};

/// The work by which a pass chooses its device. That is always the CPU for numbers wider than float64.
[[nodiscard]] stream::Work workOf(const ArrayPair& pair);

/// Numbers that are wider than float64 are compared on the CPU, whatever the pass's device.
[[nodiscard]] Differences compareIn(const stream::Pass& pass, const ArrayPair& pair);

/// The element at one place of each array, as texts.
[[nodiscard]] std::pair<std::string, std::string> contrast(const ArrayPair& pair, const Coordinates& at,
                                                           const Job& job);

} // namespace h5prism::datasets
