#include "engine/service/router.hpp"

#include "engine/core/error.hpp"

namespace h5prism::service {

const Router::Route& Router::find(const std::string& name) const {
    const auto found = routes_.find(name);
    if (found == routes_.end()) throw Error(Status::NotSupported, "The engine has no request '" + name + "'");
    return found->second;
}

void Router::insert(std::string_view name, Route route) {
    if (!routes_.emplace(name, std::move(route)).second) {
        throw Error(Status::Internal, "Two requests are named '" + std::string(name) + "'");
    }
}

} // namespace h5prism::service
