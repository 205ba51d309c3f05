#include "engine/protocol/contract.hpp"

#include "engine/core/ranks.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/datasets/contract/contract.hpp"
#include "engine/hdf5/write/dataset_writer.hpp"
#include "engine/service/delivery.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {
namespace {

using protocol::ContractReply;
using protocol::ContractRequest;

/// A request names its addend, and the job takes it as an open array. Every other option is the same in both.
template <class Field>
Field opened(const Field& field) {
    return field;
}

std::optional<stream::Array> opened(const std::optional<Source>& source) {
    return source ? std::optional(stream::Array::open(*source)) : std::nullopt;
}

datasets::Contraction openContraction(const ContractRequest& request) {
    std::vector<stream::Array> operands;
    operands.reserve(request.operands.size());
    for (const Source& source : request.operands) operands.push_back(stream::Array::open(source));
    const auto openOptions = [](const auto&... fields) {
        return datasets::ContractOptions{opened(fields)...};
    };
    return {request.expression, std::move(operands), protocol::withFields(request.options, openOptions)};
}

ContractReply replyFor(const datasets::Contraction& contraction, const ContractionPlan& plan) {
    return {{.results = {{"", contraction.dtype(), contraction.extents()}},
             .device = plan.device,
             .notes = contraction.notes(),
             .bytes = plan.movedBytes,
             .flops = plan.flops},
            plan};
}

} // namespace

template <>
ContractReply answer(const protocol::ContractPlanRequest& request, Call& call) {
    const datasets::Contraction contraction = openContraction(request.contract);
    return replyFor(contraction, contraction.plan(call.job()));
}

template <>
ContractReply answer(const ContractRequest& request, Call& call) {
    const Stopwatch stopwatch;
    const datasets::Contraction contraction = openContraction(request);
    const protocol::Output& output = request.output;
    std::vector<datasets::Labels> labels;
    if (output.destination) labels.push_back(contraction.labels(call.job()));
    Delivery delivery(output, {{"", contraction.dtype(), contraction.extents()}}, call.job(), labels);

    ContractReply reply;
    if (output.destination && !ranks::isFirst()) {
        contraction.run(datasets::Contraction::Sink(), call.job());
    } else if (output.destination) {
        hdf5::DatasetWriter& dataset = delivery.open(0);
        const auto write = [&](const Box& box, const ConstTensor& values) {
            dataset.write(box.origin, values);
        };
        reply = replyFor(contraction, contraction.run(write, call.job()));
        reply.computed.results = delivery.commit();
        delivery.addNotes(reply.computed.notes);
    } else {
        HostTensor result;
        reply = replyFor(contraction, contraction.run(result, call.job()));
        reply.computed.results = delivery.deliver({&result, 1});
    }
    reply.computed.seconds = stopwatch.seconds();
    return reply;
}

} // namespace h5prism::service
