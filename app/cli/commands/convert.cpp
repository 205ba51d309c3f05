#include "app/cli/commands.hpp"

namespace h5prism::cli {

void addConvertCommands(Commands& /*commands*/) {}

} // namespace h5prism::cli
