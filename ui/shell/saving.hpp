#pragma once

// The ways by which something leaves the window.

#include "ui/session/session.hpp"

namespace h5prism::ui {

class View;

/// Asks for a name, and writes what the view shows in the format that the name says.
void exportValues(Session& session, View& view);
void savePicture(Session& session, View& view);

} // namespace h5prism::ui
