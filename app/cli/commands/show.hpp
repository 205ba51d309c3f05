#pragma once

#include "app/cli/parser.hpp"

namespace h5prism::cli {

void addShowCommand(Commands& commands);

} // namespace h5prism::cli
