#pragma once

// A workspace as JSON. docs/state.md has the format, which every later release must go on reading.

#include "ui/shell/workspace.hpp"

#include <QByteArray>

namespace h5prism::ui {

/// Whether the name ends in ".h5prism".
[[nodiscard]] bool isStateFile(const std::string& file);

/// Encodes the state that is to be saved as `file`. If that is empty, the names of files stay absolute.
[[nodiscard]] QByteArray encodeWorkspace(Workspace workspace, const std::string& file = {});
/// Takes any bytes. Throws Damaged, or NotSupported for a newer version.
[[nodiscard]] Workspace decodeWorkspace(const QByteArray& bytes, const std::string& file = {});
/// Reads and decodes a state file. It throws what decodeWorkspace does, and also FileIo.
[[nodiscard]] Workspace readWorkspace(const std::string& file);

} // namespace h5prism::ui
