#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace h5prism::ui {

/// Whether a file is on an ssh host or is a URL.
[[nodiscard]] bool isRemote(std::string_view file);
/// The host, server or bucket of such a file, as in "me@gpu1" or "s3://bucket". Empty for a local file.
[[nodiscard]] std::string originOf(const std::string& file);

/// The name by which the window knows a file. Only "." is dropped: through a symbolic link, ".." does not
/// undo the name before it. A remote name loses only its secrets.
[[nodiscard]] std::string absoluteName(const std::string& file);
/// The name up to and including the last '/' of its path.
[[nodiscard]] std::string folderOf(const std::string& file);

/// Whether `ending` is the file's name, or that with some of the folders before it.
[[nodiscard]] bool pathEndsWith(std::string_view file, std::string_view ending);

/// The file's name, with as few of its folders as tell it from the other `files`: "monday/run.h5".
[[nodiscard]] std::string distinctName(const std::string& file, const std::vector<std::string>& files);

} // namespace h5prism::ui
