#include "engine/protocol/contract.hpp"

#include "app/cli/commands.hpp"
#include "engine/core/number_text.hpp"

#include <fmt/format.h>

namespace h5prism::cli {
namespace {

Json planJson(const ContractionPlan& plan) {
    Json modes = Json::array();
    for (const ModeExtent& mode : plan.modes) {
        modes.push(Json::object({{"name", mode.name}, {"extent", mode.extent}, {"summed", mode.summed}}));
    }
    return Json::object({{"modes", modes},
                         {"order", plan.order},
                         {"flops", plan.flops},
                         {"moved_bytes", plan.movedBytes},
                         {"algorithm", plan.algorithm},
                         {"workspace_bytes", plan.workspaceBytes},
                         {"tiles", plan.tiles}});
}

/// The result without values.
Json outlineJson(const protocol::Computed& computed) {
    const protocol::ResultArray& result = computed.results.front();
    const Json outline = Json::object({{"shape", result.extents}, {"dtype", dtypeName(result.dtype)}});
    return Json::object({{"results", Json::array().push(outline)},
                         {"device", computed.device.name()},
                         {"notes", computed.notes}});
}

std::string planText(const protocol::ContractReply& reply) {
    const ContractionPlan& plan = reply.plan;
    const protocol::ResultArray& result = reply.computed.results.front();
    std::string text;
    const auto add = [&](std::string_view name, std::string_view value) {
        text += fmt::format("{:<11}{}\n", name, value);
    };
    for (const ModeExtent& mode : plan.modes) {
        add("mode " + mode.name, fmt::format("{}{}", mode.extent, mode.summed ? ", summed" : ""));
    }
    add("result", fmt::format("{}, {}", formatExtents(result.extents), dtypeName(result.dtype)));
    if (!plan.order.empty())
        add("order", plan.order + ", where operands count from 0 and inner brackets are multiplied first");
    add("FLOPs", fmt::format("{:.4g}", plan.flops));
    add("bytes", formatBytes(plan.movedBytes));
    add("workspace", formatBytes(plan.workspaceBytes));
    add("tiles", std::to_string(plan.tiles));
    add("algorithm", plan.algorithm);
    add("device", plan.device.name());
    for (const std::string& note : reply.computed.notes) add("note", printable(note));
    return text;
}

struct Arguments {
    protocol::ContractRequest request;
    bool planOnly = false;
};

void declareCommand(Syntax& command, Arguments& arguments) {
    protocol::declareCommand(command, arguments.request);
    command.flag("--plan",
                 "Print the result's shape, the cost, the algorithm and the device, and compute nothing",
                 arguments.planOnly);
}

Exit contract(Session& session, const Arguments& arguments) {
    const auto& [request, planOnly] = arguments;
    const protocol::ContractReply reply =
        planOnly ? session.run(protocol::ContractPlanRequest{request}) : session.run(request);
    if (session.json())
        Session::printJson((planOnly ? outlineJson(reply.computed) : toJson(reply.computed))
                               .set("plan", planJson(reply.plan)));
    else Session::printText(planOnly ? planText(reply) : toText(reply.computed));
    return Exit::Done;
}

const Command kContract(contract);

} // namespace
} // namespace h5prism::cli
