#include "engine/service/handlers.hpp"

namespace h5prism::service {

void addMeasureHandlers(Router& /*router*/) {}

} // namespace h5prism::service
