#include "engine/service/handlers.hpp"

namespace h5prism::service {

void addDemoHandlers(Router& /*router*/) {}

} // namespace h5prism::service
