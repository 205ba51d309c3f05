#pragma once

// What the kinds of edit share. Only for the .cpp files of this folder. An edit may throw when it is half
// done, because all that it wrote is then thrown away.

#include "engine/core/job.hpp"
#include "engine/core/records/edits.hpp"
#include "engine/hdf5/objects/object.hpp"
#include "engine/hdf5/write/write_driver.hpp"

namespace h5prism::hdf5 {

/// A draft that libhdf5 has open for writing.
struct EditedFile {
    std::int64_t id;
    WriteDriver& driver;
    const Job& job;

    [[nodiscard]] FileFormat format() const { return driver.format; }
    /// The root as it is now. Lists of links are cached for the life of what this returns, so call it again
    /// after changing a link.
    [[nodiscard]] Object root() const { return openRoot(File::containing(id)); }
};

/// Throws NotAllowed if links have led out of the file of `root`.
void requireOwn(const Object& root, const Object& object);
/// Follows links, but not into another file.
[[nodiscard]] Object openOwn(const Object& root, const std::string& path);

/// Why netCDF would fail on that attribute, and then on all others of its object. Empty if it would not.
[[nodiscard]] std::string netcdfObjection(const std::string& attribute, const Extents& extents);

[[nodiscard]] Change setValues(const EditedFile& file, const Edit& edit);

// The paths in these places need not be the real ones.
[[nodiscard]] Change setAttribute(const EditedFile& file, const EditedPlace& place, const std::string& value);
[[nodiscard]] Change moveAttribute(const EditedFile& file, const EditedPlace& from, const EditedPlace& to);
[[nodiscard]] Change deleteAttribute(const EditedFile& file, const EditedPlace& place);

[[nodiscard]] Change makeGroup(const EditedFile& file, const std::string& path);
[[nodiscard]] Change moveLink(const EditedFile& file, const std::string& from, const std::string& to);
[[nodiscard]] Change deleteLink(const EditedFile& file, const std::string& path);
[[nodiscard]] Change copyIn(const EditedFile& file, const Source& source, const std::string& to);

} // namespace h5prism::hdf5
