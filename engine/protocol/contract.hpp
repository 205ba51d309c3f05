#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/contraction_plan.hpp"
#include "engine/protocol/computed.hpp"
#include "engine/protocol/purpose.hpp"

namespace h5prism::protocol {

struct ContractReply {
    Computed computed; ///< Of a plan alone, the result has no values.
    ContractionPlan plan;
};

struct ContractRequest {
    static constexpr std::string_view kName = "contract";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = ContractReply;

    std::string expression;
    std::vector<Source> operands;
    std::vector<std::int64_t> conjugate; ///< Operands, counted from 0.
    Complex<double> alpha{1, 0};
    std::optional<Source> addend;
    Complex<double> beta{1, 0};
    std::optional<ComputeType> compute;
    std::string algorithm;
    std::optional<std::size_t> workspace; ///< An index into kWorkspacePreferenceNames.
    Output output;
};

/// What a contraction would give and how it would run, without running it.
struct ContractPlanRequest {
    static constexpr std::string_view kName = "contract-plan";
    static constexpr Purpose kPurpose = Purpose::Plan;
    using Reply = ContractReply;

    ContractRequest contract;
};

[[nodiscard]] std::string commandLine(const ContractRequest& request, const Settings& settings);

/// Reads "0.5", "2j" or "1-2.5j". Throws InvalidArgument, calling it `what`.
[[nodiscard]] Complex<double> parseFactor(std::string_view text, std::string_view what);

} // namespace h5prism::protocol
