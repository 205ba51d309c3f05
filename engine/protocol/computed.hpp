#pragma once

#include "engine/core/device_id.hpp"
#include "engine/core/dtype.hpp"
#include "engine/core/missing.hpp"
#include "engine/core/shape.hpp"
#include "engine/core/source.hpp"

#include <optional>
#include <string>
#include <vector>

namespace h5prism::protocol {

struct ResultArray {
    std::string name; ///< Such as "axis0"; empty for a job's only result.
    DType dtype = DType::Float64;
    Extents extents;
    /// Row-major elements: all of them, or with `edgeItems` only that many at each end of every axis
    /// longer than twice that. Empty if the result was written.
    std::vector<std::uint8_t> values;
    std::uint64_t edgeItems = 0;
    std::optional<Source> writtenTo;
    /// The element that stands in cells with no value, if there are such cells.
    MissingMark missingMark{};
};

/// What every computing job reports.
struct Computed {
    std::vector<ResultArray> results;
    Device device;
    std::vector<std::string> notes;
    double seconds = 0;
    std::uint64_t bytes = 0; ///< The size of the input.
    double flops = 0;
    /// How many values of the input were missing, if the job counts them.
    std::optional<std::uint64_t> missing{};
};

/// Where a computing job's results go.
struct Output {
    std::optional<Destination> destination;
    /// Without a destination, a large result is abridged. If this is off, one of more than a million values
    /// is refused.
    bool abridge = true;
};

} // namespace h5prism::protocol
