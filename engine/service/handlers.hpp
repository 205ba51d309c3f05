#pragma once

#include "engine/service/router.hpp"

namespace h5prism::service {

/// The handler of a request. A file in handlers/ defines it for each request of protocol/requests.hpp:
///
///     template <>
///     Computed answer(const SumRequest& request, Call& call) { ... }
template <class Request>
typename Request::Reply answer(const Request& request, Call& call);

/// Routes every request to its handler.
[[nodiscard]] Router makeRouter();

} // namespace h5prism::service
