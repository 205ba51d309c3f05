#include "app/cli/commands.hpp"

namespace h5prism::cli {

void addSumCommands(Commands& /*commands*/) {}

} // namespace h5prism::cli
