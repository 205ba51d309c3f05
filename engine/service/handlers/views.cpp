#include "engine/service/handlers.hpp"

namespace h5prism::service {

void addViewsHandlers(Router& /*router*/) {}

} // namespace h5prism::service
