#include "engine/service/handlers.hpp"

namespace h5prism::service {

void addConvertHandlers(Router& /*router*/) {}

} // namespace h5prism::service
