#pragma once

#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/sum_options.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/computed.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

struct SumRequest {
    static constexpr std::string_view kName = "sum";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Computed;

    Source source;
    std::vector<std::int64_t> axes; ///< Empty gives the total.
    bool eachAxis = false;
    /// The part that is taken of each value before reducing.
    std::optional<ComplexPart> part{};
    /// Its `axisSets` are ignored. They follow from `axes` and `eachAxis` once the source's rank is known.
    SumOptions options{};
    Output output{};
};

/// What a sum would give and where it would run, without running it. The results have no values.
struct SumPlanRequest {
    static constexpr std::string_view kName = "sum-plan";
    static constexpr Purpose kPurpose = Purpose::Plan;
    using Reply = Computed;

    SumRequest sum;
};

void declareCommand(Syntax& command, SumRequest& request);

} // namespace h5prism::protocol
