#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/statistics.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

struct Summarized {
    Statistics statistics;
    Device device;
    std::vector<std::string> notes;
    /// The bytes of the values that were read.
    std::uint64_t bytes = 0;
};

/// The statistics of an array of any size. `part` is taken of complex values. With the default binning it
/// is read once.
[[nodiscard]] Summarized statistics(const stream::Array& array, ComplexPart part = ComplexPart::Abs,
                                    const Job& job = {}, const Binning& binning = {});

} // namespace h5prism::datasets
