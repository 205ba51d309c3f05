#include "engine/service/handlers.hpp"

namespace h5prism::service {

void addContractHandlers(Router& /*router*/) {}

} // namespace h5prism::service
