#pragma once

// HDF5's dimension scales, which are also netCDF's dimensions. A dataset lists its scales in DIMENSION_LIST,
// and a scale lists its users in REFERENCE_LIST; both lists must agree.

#include "engine/core/job.hpp"
#include "engine/core/shape.hpp"
#include "engine/hdf5/objects/object.hpp"

namespace h5prism::hdf5 {

/// The paths of the scales on each axis of a dataset.
using ScalePaths = std::vector<std::vector<std::string>>;

/// A dataset as the scale of an axis.
struct Dimension {
    bool isScale = false;
    /// It is a scale, or may become one: it has no scales of its own, and is no image or table.
    bool canBeScale = false;
    /// False for a netCDF dimension without a coordinate variable.
    bool hasValues = true;
    bool unlimited = false;
    /// An unlimited dimension is as long as its longest variable.
    std::uint64_t length = 0;
};

[[nodiscard]] Dimension describeDimension(const Object& dataset);
/// One list for each axis. References that lead nowhere are left out.
[[nodiscard]] ScalePaths scalesOf(const Object& dataset, const Job& job);
/// A number for netCDF's next dimension, above all that the file uses.
[[nodiscard]] std::int32_t nextDimensionId(const std::shared_ptr<const File>& file, const Job& job);

// Call the following inside the gate, with objects of a file that is open for writing.

/// Does nothing to a dataset that is a scale already.
void makeScale(std::int64_t dataset, const std::string& name);
/// The name of a scale that has no values.
[[nodiscard]] std::string nameOfBareDimension(std::uint64_t length);
/// Attaches scales to a dataset that has none yet.
void attachScales(std::int64_t file, const std::string& dataset, const ScalePaths& scales);
/// Takes the object at `address` off a scale's list of users.
void forgetUser(std::int64_t scale, std::uint64_t address);

} // namespace h5prism::hdf5
