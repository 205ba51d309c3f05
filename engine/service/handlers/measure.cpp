#include "engine/protocol/measure.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/datasets/browse/space.hpp"
#include "engine/datasets/measure/compare.hpp"
#include "engine/datasets/measure/group_stats.hpp"
#include "engine/datasets/measure/stats.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/service/handlers.hpp"
#include "engine/stream/placement.hpp"

namespace h5prism::service {

template <>
protocol::StatsReply answer(const protocol::StatsRequest& request, Call& call) {
    const Stopwatch stopwatch;
    if (!request.cut && datasets::namesGroup(request.source)) {
        datasets::GroupStatistics rows = datasets::groupStatistics(request.source, request.part, call.job());
        return {{}, {{}, rows.device, rows.notes, stopwatch.seconds(), rows.bytes}, std::move(rows.datasets)};
    }
    const datasets::Summarized found = request.cut
                                           ? datasets::statistics(*request.cut, call.job(), request.binning)
                                           : datasets::statistics(stream::Array::open(request.source),
                                                                  request.part, call.job(), request.binning);
    return {found.statistics, {{}, found.device, found.notes, stopwatch.seconds(), found.bytes}};
}

template <>
protocol::CompareReply answer(const protocol::CompareRequest& request, Call& call) {
    const Stopwatch stopwatch;
    const CompareOptions& options = request.options;
    const datasets::Compared found = datasets::compare(request.a, request.b, options, call.job());
    protocol::CompareReply reply{found.report,
                                 {{}, found.device, found.notes, stopwatch.seconds(), found.bytes}};
    if (found.difference) {
        reply.computed.results.push_back(
            {.dtype = found.difference->dtype(),
             .extents = found.difference->extents(),
             .writtenTo = Source{options.difference->file, options.difference->path}});
    }
    return reply;
}

template <>
SpaceReport answer(const protocol::SpaceRequest& request, Call& call) {
    return datasets::measureSpace(request.source, request.recursive, call.job());
}

template <>
Device answer(const protocol::PlacementRequest& request, Call& call) {
    stream::Work work{.inputs = {}, .measures = true};
    for (const Source& source : request.sources) work.inputs.push_back(stream::Array::open(source));
    return stream::expectedDevice(work, call.job());
}

} // namespace h5prism::service
