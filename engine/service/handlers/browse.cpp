#include "engine/service/handlers.hpp"

namespace h5prism::service {

void addBrowseHandlers(Router& /*router*/) {}

} // namespace h5prism::service
