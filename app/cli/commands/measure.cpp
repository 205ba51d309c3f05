#include "app/cli/commands.hpp"

namespace h5prism::cli {

void addMeasureCommands(Commands& /*commands*/) {}

} // namespace h5prism::cli
