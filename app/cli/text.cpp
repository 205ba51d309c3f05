#include "app/cli/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace h5prism::cli {
namespace {

std::size_t characterCount(std::string_view text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

} // namespace

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }))
        return std::string(text);
    const std::string quoted = fmt::format("{:?}", text);
    std::string safe;
    for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
        if (quoted[at] == '\\' && quoted[at + 1] != '"' && quoted[at + 1] != '\\') safe += '\\';
        safe += quoted[quoted[at] == '\\' ? ++at : at];
    }
    return safe;
}

std::string formatTable(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
    constexpr std::size_t kWidestColumn = 60; // One long name does not push all other rows apart.
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column + 1 < row.size(); ++column) {
            const std::size_t width = characterCount(printable(row[column]));
            if (width <= kWidestColumn) widths[column] = std::max(widths[column], width);
        }
    }
    std::string table;
    for (const auto& row : rows) {
        table += indent;
        std::size_t gap = 0;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string cell = printable(row[column]);
            if (!cell.empty()) table.append(std::exchange(gap, 0), ' ').append(cell);
            gap += widths[column] - std::min(widths[column], characterCount(cell)) + 2;
        }
        table += '\n';
    }
    return table;
}

void printDiagnostic(std::string_view message) {
    std::fputs(("h5prism-cli: " + printable(message) + "\n").c_str(), stderr);
}

} // namespace h5prism::cli
