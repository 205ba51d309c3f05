#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace h5prism::cli {

/// A matrix of floats is rounded to kBriefDigits if its rows would be longer than kLineWidth.
inline constexpr std::size_t kLineWidth = 100;
inline constexpr int kBriefDigits = 7;

/// Text from a file, made safe for a terminal: control characters, newlines among them, and bytes
/// that are not UTF-8 become backslash escapes.
[[nodiscard]] std::string printable(std::string_view text);

/// Lines of aligned columns. Each cell is made printable.
[[nodiscard]] std::string formatTable(const std::vector<std::vector<std::string>>& rows,
                                      std::string_view indent = {});

/// One line on standard error, after the program's name.
void printDiagnostic(std::string_view message);

} // namespace h5prism::cli
