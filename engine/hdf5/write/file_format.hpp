#pragma once

// What netCDF and MATLAB need of an HDF5 file before they take it for one of theirs.

#include "engine/hdf5/library/gate.hpp"
#include "engine/hdf5/write/dataset_layout.hpp"

namespace h5prism::hdf5 {

struct Object;

enum class FileFormat : std::uint8_t { Plain, Netcdf, Matlab };

/// Tells the format by the file's content, or by its name for the older netCDF files that have no mark.
[[nodiscard]] FileFormat formatOfFile(const Object& root);
/// The same for a path. If no HDF5 file is there, the end of its name decides: .nc or .nc4, .mat, or anything
/// else.
[[nodiscard]] FileFormat formatOfFile(const std::string& file);

/// What MATLAB calls an array of that type, such as "single".
[[nodiscard]] std::string matlabClass(DType dtype);
/// Whether the format's own programs can read numbers of that type.
[[nodiscard]] bool formatHolds(FileFormat format, DType dtype);
/// Throws InvalidArgument for a file name that would be taken for something other than HDF5 when it is read.
void requireHdf5Name(const std::string& file);
/// Throws InvalidArgument for a path that the format's own programs would not show.
void requireFormatName(FileFormat format, const std::string& file, const std::string& path);
/// The layout as that format needs it. Throws NotSupported if it has no such type.
[[nodiscard]] DatasetLayout fitToFormat(FileFormat format, const std::string& file, DatasetLayout layout);

/// Gives a netCDF variable that can grow netCDF's default fill value, unless it has one of its own. What is
/// skipped while appending is then missing, and not zero.
void fillAsFormatDoes(FileFormat format, DatasetLayout& layout);

/// The bytes that go ahead of the superblock of a new file; often none.
[[nodiscard]] std::string fileHeader(FileFormat format);

// Call the following inside the gate.

/// Creation properties of a file, a group or a dataset: `kind` is H5P_FILE_CREATE or the like.
[[nodiscard]] Handle creationPropertiesFor(FileFormat format, std::int64_t kind);
void markNewFile(FileFormat format, std::int64_t file);
/// Makes the groups that lead to `path`, and lists it where MATLAB lists a struct's fields.
void makeGroupsFor(FileFormat format, std::int64_t file, const std::string& path);
/// Takes a link that is gone off the list of a MATLAB struct's fields.
void unlistMember(FileFormat format, std::int64_t group, const std::string& name);
/// Before a dataset is created: netCDF knows a compound only if the file has named that type.
void declareType(FileFormat format, std::int64_t file, const DatasetLayout& layout);
/// After a dataset is created: gives it MATLAB's class, and MATLAB's form of an empty array.
void markNewDataset(FileFormat format, std::int64_t file, const std::string& path,
                    const DatasetLayout& layout);

} // namespace h5prism::hdf5
