#include "engine/protocol/views.hpp"
#include "engine/datasets/views/export_drawing.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
Pictures answer(const protocol::PicturesRequest& request, Call& call) {
    const auto sendPartial = [&call](const Pictures& soFar) { call.sendPartial(soFar); };
    return datasets::takePictures(request.queries, {request.remember, sendPartial}, call.job());
}

template <>
Scatter answer(const protocol::ScatterRequest& request, Call& call) {
    return datasets::scatter(request.x, request.y, call.job());
}

template <>
Verdict answer(const protocol::VerifyRequest& request, Call& call) {
    return datasets::verify(request.cuts, call.job());
}

template <>
ExportedDrawing answer(const protocol::ExportDrawingRequest& request, Call& call) {
    return datasets::exportDrawing(request.drawing, request.file, request.replace, call.job());
}

} // namespace h5prism::service
