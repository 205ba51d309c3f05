#include "engine/protocol/scales.hpp"

#include "engine/datasets/browse/graduation.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
Graduation answer(const protocol::GraduationRequest& request, Call& call) {
    return datasets::readGraduation(request.axis, call.job());
}

} // namespace h5prism::service
