#pragma once

// Counting values into bins whose edges the caller chooses.

#include "engine/core/records/statistics.hpp"
#include "engine/device/memory.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/stats/stats.hpp"

namespace h5prism::ops {

/// The counts of the values below the first bin, of those in each bin, and of those above the last one.
struct BinCounts {
    std::vector<std::uint64_t> counts;

    void merge(const BinCounts& other);
};

/// Counts the finite values of tensors of one type into a histogram's bins. Give each thread its own.
class BinCounter {
public:
    /// Takes the bins that `histogram` lays out, but not its counts.
    BinCounter(const Histogram& histogram, DType dtype, Sampling sampling, Device device);

    /// Returns when it has finished with the tensor, which is on the counter's device.
    void add(const ConstTensor& values);
    [[nodiscard]] BinCounts total();

private:
    Sampling sampling_;
    device::Stream stream_;
    std::size_t slots_;
    std::uint32_t edgeCount_ = 0;
    double start_;
    double binsPerUnit_;
    device::Memory edges_;
    device::Memory counts_;
    device::Memory scratch_;
};

} // namespace h5prism::ops
