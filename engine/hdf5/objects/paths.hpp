// Paths within an HDF5 file, as text. Nothing here reads a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace h5prism::hdf5 {

[[nodiscard]] std::string joinPath(const std::string& parent, std::string_view name);
/// Returns the path in the form "/a/b", without "." and without repeated or trailing slashes.
[[nodiscard]] std::string normalPath(const std::string& path);
/// Returns the names along a path.
[[nodiscard]] std::vector<std::string> partsOf(const std::string& path);
/// These two split a normal path: "/a/b" gives "/a" and "b".
[[nodiscard]] std::string parentOf(const std::string& path);
[[nodiscard]] std::string nameOf(const std::string& path);

} // namespace h5prism::hdf5
