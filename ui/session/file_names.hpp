#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace h5prism::ui {

/// Only "." is dropped: through a symbolic link, ".." does not undo the name before it.
[[nodiscard]] std::string absoluteName(const std::string& file);

/// Whether `ending` is the file's name, or that with some of the folders before it.
[[nodiscard]] bool pathEndsWith(std::string_view file, std::string_view ending);

/// The file's name, with as few of its folders as tell it from the other `files`: "monday/run.h5".
[[nodiscard]] std::string distinctName(const std::string& file, const std::vector<std::string>& files);

} // namespace h5prism::ui
