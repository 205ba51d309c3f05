#include "app/cli/commands.hpp"

namespace h5prism::cli {

void addContractCommands(Commands& /*commands*/) {}

} // namespace h5prism::cli
