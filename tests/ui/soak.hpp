#pragma once

#include "ui/shell/main_window.hpp"

#include <string>

namespace h5prism::test {

/// Acts at random in the window, and expects its memory and descriptors, and the engine's, to stay flat.
/// It writes files in `folder` and opens them under `address`, which is that folder or its URL.
/// H5PRISM_SOAK sets the number of actions.
void soak(ui::MainWindow& window, const std::string& folder, const std::string& address);

} // namespace h5prism::test
