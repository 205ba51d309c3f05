#include "app/cli/commands.hpp"

namespace h5prism::cli {

void addDemoCommands(Commands& /*commands*/) {}

} // namespace h5prism::cli
