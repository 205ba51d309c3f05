#pragma once

// The conversions that other jobs build on.

#include "engine/datasets/convert/conversion_plan.hpp"

namespace h5prism::datasets {

/// Carries out the plan, and commits the result.
Converted convertByPlan(ConversionPlan plan, const ConvertOptions& options, const Destination& destination,
                        const Job& job);

/// Converts into one of several datasets that are committed together; labelResults gives them axes.
/// `keepCommand` keeps the source's record of the command that made it, if it has one, in place of the
/// writer's.
Converted convertInto(hdf5::Writer& writer, const std::string& name, ConversionPlan plan,
                      const ConvertOptions& options, const Job& job, bool keepCommand = false);

/// Fills a dataset that exists, on the CPU. It gives only the loss and the stored size, and sets no
/// attribute.
Converted convertValues(const ConversionPlan& plan, hdf5::DatasetWriter& dataset, const Job& job);

} // namespace h5prism::datasets
