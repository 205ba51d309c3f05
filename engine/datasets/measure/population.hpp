#pragma once

#include "engine/core/records/statistics.hpp"
#include "engine/ops/stats/bins.hpp"
#include "engine/stream/pass.hpp"

#include <memory>

namespace h5prism::datasets {

/// Values that statistics are taken of. Each call reads them again.
class Population {
public:
    virtual ~Population() = default;

    /// The statistics of the values from `low` to `high`. The others count as infinities.
    [[nodiscard]] virtual Statistics describe(long double low, long double high) = 0;
    /// Counts the values into the bins that the histogram lays out.
    [[nodiscard]] virtual ops::BinCounts count(const Histogram& histogram) = 0;
};

// The array, the pass and the job must outlive the population.

/// `part` is taken of complex values.
[[nodiscard]] std::unique_ptr<Population> populationOf(const stream::Array& array, ComplexPart part,
                                                       const stream::Pass& pass);
/// The magnitudes of signed integers, exactly, and on the CPU.
[[nodiscard]] std::unique_ptr<Population> magnitudesOf(const stream::Array& array, const stream::Pass& pass);
/// Real numbers that are wider than float64, with all of their digits and on the CPU.
[[nodiscard]] std::unique_ptr<Population> widePopulationOf(const stream::Array& array, const Job& job);

} // namespace h5prism::datasets
