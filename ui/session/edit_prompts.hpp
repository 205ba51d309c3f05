#pragma once

// The questions that lead to an edit. None blocks. Each first asks to allow editing if the file is read-only,
// and stays open with the reason if the engine refuses the edit.

#include "engine/core/source.hpp"

#include <functional>
#include <optional>

class QWidget;

namespace h5prism::ui {

class Session;

/// Calls `act` at once if the file may be edited, and otherwise once the user has allowed that.
void whenEditable(Session& session, QWidget* window, const std::string& file,
                  const std::function<void()>& act);

/// `old` is the present value, if there is a single one. The values are raw if the source is.
void askToSetValues(Session& session, QWidget* window, const Source& values, const std::string& old = {});
/// With an empty `name` it asks for that too.
void askToSetAttribute(Session& session, QWidget* window, const Source& object, const std::string& name = {},
                       const std::string& old = {});
void askToRenameAttribute(Session& session, QWidget* window, const Source& object, const std::string& name);
/// With an empty `name` it asks for one.
void deleteAttribute(Session& session, QWidget* window, const Source& object, const std::string& name = {});

void askToRename(Session& session, QWidget* window, const Source& object);
void askToMove(Session& session, QWidget* window, const Source& object, const std::string& proposal);
void askToCopy(Session& session, QWidget* window, const Source& object, const Source& proposal);
void askForGroup(Session& session, QWidget* window, const Source& parent);
void deleteObject(Session& session, QWidget* window, const Source& object);

/// Where an object would go in a group, under its own name.
[[nodiscard]] Source placeInGroup(const Source& object, const Source& group);
/// Moves an object into a group of its own file, or copies it into one of another file. It asks for another
/// name if that one is taken.
void dropObject(Session& session, QWidget* window, const Source& object, const Source& group);

} // namespace h5prism::ui
