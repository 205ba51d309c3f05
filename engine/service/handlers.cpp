#include "engine/service/handlers.hpp"

#include "engine/protocol/requests.hpp"

namespace h5prism::service {

Router makeRouter() {
    Router router;
    protocol::Requests::forEach(
        [&router]<class Request>(TypeTag<Request>) { router.add<Request>(answer<Request>); });
    return router;
}

} // namespace h5prism::service
