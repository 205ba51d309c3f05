#pragma once

// One reader for each convention, and what they share. conventions.cpp calls them in order of precedence.

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/hdf5/objects/located.hpp"

#include <functional>
#include <span>

namespace h5prism::hdf5 {

// Each of these adds to a meaning that has an axis for each of `located.extents`, dropped ones included.
void readDimensionScales(const Located& located, Meaning& meaning, const Job& job);
void readDimensionLabels(const Located& located, Meaning& meaning, const Job& job);
void readNexusSignal(const Located& located, Meaning& meaning, const Job& job);
void readImageHints(const Located& located, Meaning& meaning, const Job& job);
void readMatlabClass(const Located& located, Meaning& meaning, const Job& job);
void readNetcdfText(const Located& located, Meaning& meaning, const Job& job);

/// `source` names the group.
[[nodiscard]] std::optional<Source> findNexusPlot(const Source& source, const Object& group, const Job& job);

/// CF's name of the calendar if `units` count from a date; otherwise empty.
[[nodiscard]] std::string cfCalendar(const Object& variable, const std::string& units);
/// Whether a coordinate is a pressure, or says that it is positive downwards.
[[nodiscard]] bool growsDownwards(const Object& coordinate, const std::string& units);
/// The cells that a coordinate's `bounds` or `climatology` names.
void readCfBounds(const Located& coordinate, const Range& range, AxisInfo& axis);

/// Where the first dimension scale of each axis lies.
[[nodiscard]] std::vector<std::optional<Source>> attachedScales(const Object& dataset, const Job& job);
[[nodiscard]] bool isScale(const Object& dataset);
/// Which axes of a dataset can grow.
[[nodiscard]] std::vector<bool> unlimitedAxes(const Object& dataset);
/// An unlimited dimension is as long as the longest of the variables that use it.
[[nodiscard]] std::uint64_t measureDimension(const Object& scale);
[[nodiscard]] bool isNetcdfDimension(const Object& scale);
/// netCDF stores a dimension that has no variable as a scale whose values mean nothing.
[[nodiscard]] bool isBareDimension(const Object& scale);

// `locate` calls these two unless the source is raw. They give a variable the shape that MATLAB or netCDF
// shows.
void applyMatlabShape(Located& located);
void padToNetcdfDimensions(Located& located);

/// Calls `read`. If that fails, the error is only logged, unless the job was stopped.
void readOrSkip(const Job& job, const std::function<void()>& read);
[[nodiscard]] std::string firstText(const Object& object, std::initializer_list<const char*> attributes);
/// An attribute's integers, which old files store as text: "1" or "0, 1".
[[nodiscard]] std::vector<std::int64_t> integersOf(const Object& object, const std::string& attribute);
/// An attribute's names, which old files join in one string: "x:y" or "[x, y]".
[[nodiscard]] std::vector<std::string> namesOf(const Object& object, const std::string& attribute);
[[nodiscard]] std::string unitsOf(const Located& located);
[[nodiscard]] bool holdsReals(const Located& located);

/// The last part of a path.
[[nodiscard]] std::string nameOf(const Source& source);
/// Another object of the group that `source` lies in, or the one at an absolute path. It is read with the
/// same choices.
[[nodiscard]] Source siblingOf(Source source, const std::string& name);
[[nodiscard]] Source partOf(const Located& located, const Selection& selection);
/// The name, label, units and calendar that a dataset gives the axis whose coordinates it holds.
[[nodiscard]] AxisInfo axisNamedBy(const Located& scale);
/// The bins in `range`, from a dataset of edges that has one value more than there are bins.
[[nodiscard]] Bins binsBetween(const Located& edges, const Range& range);

} // namespace h5prism::hdf5
