#pragma once

// How sources stand in the text of an expression. The window uses this too; the language itself is in
// engine/datasets/expression.

#include "engine/core/source.hpp"

#include <optional>
#include <vector>

namespace h5prism {

/// A source in braces. Within them `\{`, `\}` and `\\` stand for those characters, and braces that pair up
/// stand for themselves.
struct Braces {
    /// The place of the '{', and the place after the '}'.
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string content;
};

/// Reads the braces that open at `begin`. Empty if they are never closed.
[[nodiscard]] std::optional<Braces> bracesAt(std::string_view text, std::size_t begin);
/// All the sources in an expression's text, in order.
[[nodiscard]] std::vector<Braces> bracesIn(std::string_view text);
/// Puts `content` in braces, with the escapes that it needs.
[[nodiscard]] std::string inBraces(std::string_view content);

/// Whether the content of braces is an object of the expression's own file, as "/x" is. "/data/f.h5::/x" is
/// not, because it names a file by its whole path.
[[nodiscard]] bool isInCurrentFile(std::string_view content, const Source& expression);
/// What the content of braces names. "/path" is in the expression's file, and it has the expression's flags.
/// Throws InvalidArgument if no file is named.
[[nodiscard]] Source sourceInBraces(std::string_view content, const Source& expression);

/// The source as an operand: "{file.h5::/x}", or an expression in parentheses. An object in `currentFile` is
/// written as "{/x}".
[[nodiscard]] std::string asOperand(const Source& source, std::string_view currentFile = {});

/// Such a file holds one array and no objects, so that a source in it is "x.npy" or "x.npy[slice]".
[[nodiscard]] inline bool isNpyFile(std::string_view name) { return name.ends_with(".npy"); }

} // namespace h5prism
