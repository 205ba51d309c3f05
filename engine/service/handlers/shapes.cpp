#include "engine/protocol/shapes.hpp"
#include "engine/datasets/views/shapes/shapes.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
ShapeValues answer(const protocol::ShapeRequest& request, Call& call) {
    return datasets::measureShape(stream::Array::open(request.query.cut.source), request.query, call.job());
}

template <>
ExportedDrawing answer(const protocol::ExportShapeRequest& request, Call& call) {
    return datasets::exportShape(stream::Array::open(request.query.cut.source), request.query, request.labels,
                                 request.file, call.job());
}

} // namespace h5prism::service
