#pragma once

#include "engine/core/job.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <functional>

namespace h5prism::hdf5 {

/// A measurement in several files has links data_000001, data_000002, ... and perhaps a virtual `data` over
/// them.
[[nodiscard]] bool isPartOfSeries(std::string_view name);

/// Opens the datasets of a NeXus group one by one, links included, up to a few hundred.
void forEachNexusField(const Object& group, const Job& job,
                       const std::function<void(const std::string& name, const Object& field)>& visit);

/// The names of a group's signals, the main one first. They need not exist.
[[nodiscard]] std::vector<std::string> nexusSignals(const Object& group, const Job& job);

} // namespace h5prism::hdf5
