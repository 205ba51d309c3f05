#pragma once

// The sources within an expression. In the window an expression has no file of its own: each of its sources
// has its whole name, so that it means the same in every pane, form and command. Only what is shown is short.

#include "engine/core/source.hpp"
#include "engine/core/url.hpp"

#include <QString>

#include <functional>
#include <vector>

namespace h5prism::ui {

/// The sources in an expression's braces, in order. For any other source, the list holds just that source.
[[nodiscard]] std::vector<Source> sourcesIn(const Source& source);
[[nodiscard]] bool namesFile(const Source& source, const std::string& file);
/// The expression's text, with what `textOf` gives in place of each pair of braces.
[[nodiscard]] std::string rewriteSources(const Source& expression,
                                         const std::function<std::string(const Source&)>& textOf);
/// Renames the file of a source, or every file that an expression names.
[[nodiscard]] Source withFilesRenamed(const Source& source,
                                      const std::function<std::string(const std::string&)>& rename);

[[nodiscard]] inline bool isPattern(const std::string& name) {
    return !isUrl(name) && name.find_first_of("*?") != std::string::npos;
}
/// Whether it names no object in its file, as with .npy and plain binary files.
[[nodiscard]] bool isWholeFile(const Source& source);
/// Those of `sourcesIn` whose files can stand in the tree: no patterns, and no plain binary files.
[[nodiscard]] std::vector<Source> browsableSourcesIn(const Source& source);
/// The first of those files, to which a typed "/path" refers. May be empty.
[[nodiscard]] std::string homeFileOf(const Source& source);

/// For labels: the last part of a path, or "(data - dark) / flat". A long expression loses its middle.
[[nodiscard]] QString briefName(const Source& source);

} // namespace h5prism::ui
