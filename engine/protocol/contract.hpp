#pragma once

#include "engine/core/records/contract_options.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/computed.hpp"
#include "engine/protocol/purpose.hpp"

namespace h5prism::protocol {

struct ContractReply {
    Computed computed; ///< In the reply to a ContractPlanRequest, the result has no values.
    ContractionPlan plan;
};

struct ContractRequest {
    static constexpr std::string_view kName = "contract";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = ContractReply;

    std::string expression;
    std::vector<Source> operands;
    ContractOptionsFor<Source> options{};
    Output output;
};

/// What a contraction would give and how it would run, without running it.
struct ContractPlanRequest {
    static constexpr std::string_view kName = "contract-plan";
    static constexpr Purpose kPurpose = Purpose::Plan;
    using Reply = ContractReply;

    ContractRequest contract;
};

void declareCommand(Syntax& command, ContractRequest& request);

} // namespace h5prism::protocol
