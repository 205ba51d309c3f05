#pragma once

#include "engine/core/records/comparison.hpp"
#include "engine/core/records/picture.hpp"
#include "engine/core/records/statistics.hpp"
#include "engine/core/records/tree_reports.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/computed.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

struct StatsReply {
    Statistics statistics;
    Computed computed;
    /// Set for a group, in place of `statistics`.
    std::optional<std::vector<DatasetStatistics>> datasets{};
};

struct StatsRequest {
    static constexpr std::string_view kName = "stats";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = StatsReply;

    Source source;
    ComplexPart part = ComplexPart::Abs; ///< The part that is taken of complex values.
    Binning binning{};
    /// The values that a view shows. If set, it takes the place of `source` and `part`, and has no command
    /// line.
    std::optional<Cut> cut{};

    bool operator==(const StatsRequest&) const = default;
};

struct CompareReply {
    ComparisonReport report;
    Computed computed; ///< Its one result, if there is one, is the difference.
};

struct CompareRequest {
    static constexpr std::string_view kName = "compare";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = CompareReply;

    Source a;
    Source b; ///< The reference.
    CompareOptions options{};
};

/// What takes the space in a group or a file.
struct SpaceRequest {
    static constexpr std::string_view kName = "space";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = SpaceReport;

    Source source;
    /// Also reports what is in each group. The sums count that in any case.
    bool recursive = false;
};

/// Where an operation that reads each of these arrays once would run.
struct PlacementRequest {
    static constexpr std::string_view kName = "placement";
    static constexpr Purpose kPurpose = Purpose::Plan;
    using Reply = Device;

    std::vector<Source> sources;
};

void declareCommand(Syntax& command, StatsRequest& request);
void declareCommand(Syntax& command, CompareRequest& request);

} // namespace h5prism::protocol
