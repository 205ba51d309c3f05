#include "engine/protocol/volume.hpp"
#include "engine/datasets/views/volume/render.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
VolumeSurvey answer(const protocol::VolumeSurveyRequest& request, Call& call) {
    return datasets::surveyVolume(stream::Array::open(request.cut.source), request.cut, request.rendering,
                                  call.job());
}

template <>
VolumeFrame answer(const protocol::VolumeFrameRequest& request, Call& call) {
    return datasets::renderVolume(stream::Array::open(request.query.cut.source), request.query, call.job());
}

} // namespace h5prism::service
