#include "engine/protocol/views.hpp"
#include "engine/datasets/views/export_drawing.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {
namespace {

Pictures pictures(const protocol::PicturesRequest& request, Call& call) {
    const auto sendPartial = [&call](const Pictures& soFar) { call.sendPartial(soFar); };
    return datasets::takePictures(request.queries, {request.remember, sendPartial}, call.job());
}

Scatter scatter(const protocol::ScatterRequest& request, Call& call) {
    return datasets::scatter(request.x, request.y, call.job());
}

Verdict verify(const protocol::VerifyRequest& request, Call& call) {
    return datasets::verify(request.cuts, call.job());
}

ExportedDrawing exportDrawing(const protocol::ExportDrawingRequest& request, Call& call) {
    return datasets::exportDrawing(request.drawing, request.file, request.replace, call.job());
}

} // namespace

void addViewsHandlers(Router& router) {
    router.add<protocol::PicturesRequest>(pictures);
    router.add<protocol::ScatterRequest>(scatter);
    router.add<protocol::VerifyRequest>(verify);
    router.add<protocol::ExportDrawingRequest>(exportDrawing);
}

} // namespace h5prism::service
