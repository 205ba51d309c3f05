#include "engine/protocol/convert.hpp"

#include "engine/core/stopwatch.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/datasets/convert/convert_tree.hpp"
#include "engine/datasets/convert/save.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
protocol::ConvertReply answer(const protocol::ConvertRequest& request, Call& call) {
    const Stopwatch stopwatch;
    const Destination& destination = request.destination;
    if (datasets::convertsAsTree(request.source, request.options)) {
        datasets::ConvertedTree copied =
            datasets::convertTree(request.source, request.options, destination, call.job());
        return {.computed = {{},
                             Device::cpu(),
                             std::move(copied.notes),
                             stopwatch.seconds(),
                             copied.report.sourceStoredBytes},
                .tree = std::move(copied.report)};
    }
    datasets::Converted converted =
        datasets::convert(request.source, request.options, destination, call.job());
    const protocol::ResultArray result{.dtype = converted.dtype,
                                       .extents = converted.extents,
                                       .writtenTo = Source{destination.file, destination.path}};
    return {
        {{result}, converted.device, std::move(converted.notes), stopwatch.seconds(), converted.sourceBytes},
        protocol::Loss::of(converted.loss, converted.sourceExtents),
        converted.storedBytes,
        converted.relativeError};
}

template <>
protocol::Loss answer(const protocol::LossPreviewRequest& request, Call& call) {
    const stream::Array source = stream::Array::open(request.source);
    return protocol::Loss::of(datasets::previewLoss(source, request.options, call.job()), source.extents());
}

template <>
protocol::Computed answer(const protocol::SaveRequest& request, Call& call) {
    const Stopwatch stopwatch;
    datasets::Saved saved = datasets::save(request.source, request.destination, call.job());
    return {.notes = std::move(saved.notes), .seconds = stopwatch.seconds(), .bytes = saved.bytes};
}

} // namespace h5prism::service
