#pragma once

// What the engine's own jobs need of a Writer, beyond what the library's users get.

#include "engine/hdf5/objects/located.hpp"
#include "engine/hdf5/write/dimension_scales.hpp"
#include "engine/hdf5/write/file_format.hpp"
#include "engine/hdf5/write/recorded_command.hpp"
#include "engine/hdf5/write/writer.hpp"

#include <map>

namespace h5prism::hdf5 {

/// What a dataset is given as it is created.
struct Description {
    /// For each axis, the scales to attach. They must exist by then.
    ScalePaths scales{};
    /// If set, the dataset is itself a scale of this name.
    std::optional<std::string> scaleName{};
    /// If not empty, these axes are unlimited and no others, whatever the layout says.
    std::vector<bool> unlimited{};
    std::vector<std::string> axisLabels{};
    std::map<std::string, std::string> textAttributes{};
};

struct CopyTarget;

/// The writer's file, for copying whole objects into it.
[[nodiscard]] CopyTarget copyTargetOf(const Writer& writer);
[[nodiscard]] FileFormat formatOf(const Writer& writer);
/// The root of the file as it was, with all that is replaced; empty for a new file.
[[nodiscard]] const std::optional<Object>& oldRootOf(const Writer& writer);
/// Whether the plan creates or replaces an object at that path of the file, or makes a group there.
[[nodiscard]] bool takesPath(const Writer& writer, const std::string& path);
/// Whether the link at that path of the old file is removed.
[[nodiscard]] bool removesLink(const Writer& writer, const std::string& path);
/// Whether a dataset of that shape will take the place of a dimension scale.
[[nodiscard]] bool inheritsScale(const Writer& writer, const std::string& name, const Extents& extents);
/// Says what a dataset is to be given when it is created, in whichever way.
void describeDataset(Writer& writer, const std::string& name, Description description);
/// Copies a dataset of any type as it is stored, without attributes. Throws NotSupported if it depends on
/// other objects.
void copyDataset(Writer& writer, const std::string& name, const Object& dataset);
/// Creates a scale that has a name and a length but no values, as netCDF writes it.
void createDimension(Writer& writer, const std::string& name, std::uint64_t length, bool unlimited);
/// Makes a scale of a dataset that the file has already, unless it is one.
void useAsScale(Writer& writer, const std::string& name);
/// Returns false for an attribute that this file cannot hold: it refers to objects of another file, or its
/// type or shape is unknown to the file's format.
[[nodiscard]] bool copyAttribute(Writer& writer, const std::string& name, const Object& from,
                                 const std::string& attribute);

/// The layout that keeps what it can of a source's: its chunks, checksums, unlimited axes and compound
/// spelling of complex. Any compression becomes gzip.
[[nodiscard]] DatasetLayout layoutLike(const Located& source, DType dtype);
/// The fill value that the dataset's writer chose for the source's field, as a number of its dtype. Empty if
/// there is none.
[[nodiscard]] std::vector<std::byte> chosenFillOf(const Located& source);

} // namespace h5prism::hdf5
