#include "app/cli/commands.hpp"

namespace h5prism::cli {

void addBrowseCommands(Commands& /*commands*/) {}

} // namespace h5prism::cli
