#include "engine/service/handlers.hpp"

namespace h5prism::service {

void addSumHandlers(Router& /*router*/) {}

} // namespace h5prism::service
