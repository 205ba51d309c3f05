#pragma once

#include "engine/core/job.hpp"
#include "engine/datasets/convert/conversion_plan.hpp"
#include "engine/hdf5/write/dataset_writer.hpp"

namespace h5prism::datasets {

struct PassReport {
    LossReport loss;
    TileMarks::MarkCounts marks;
    Device device;
    /// An integer that no value became. It is set only by a pass that writes nothing and whose plan chooses
    /// its mark.
    MissingMark unused{};
    /// The row-major index of the first value that the plan's `missingAfterwards` would misjudge.
    std::uint64_t firstConfused = kNowhere;
    /// The largest magnitude among the finite values. It stays 0 if the plan can lose nothing.
    double largestValue = 0;
};

/// One pass over the source, tile by tile on all cores, into a dataset or, if that is null, into nothing.
[[nodiscard]] PassReport runPass(const ConversionPlan& plan, hdf5::DatasetWriter* dataset, Job job);
/// The same on the CPU, whatever the job's settings say, and with no line in the log.
[[nodiscard]] PassReport runPassOnCpu(const ConversionPlan& plan, hdf5::DatasetWriter* dataset, Job job);

} // namespace h5prism::datasets
