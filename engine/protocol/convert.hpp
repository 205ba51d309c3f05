#pragma once

#include "engine/core/records/convert_options.hpp"
#include "engine/core/records/loss_report.hpp"
#include "engine/core/records/tree_reports.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/computed.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

/// A LossReport with coordinates in the source in place of indices.
struct Loss {
    std::uint64_t values = 0; ///< How many values were converted.
    std::uint64_t changed = 0;
    std::uint64_t clamped = 0;
    std::uint64_t flushed = 0;
    double largestError = 0;
    std::optional<Coordinates> worst;
    std::optional<Coordinates> firstClamped;

    [[nodiscard]] static Loss of(const LossReport& report, const Extents& extents);
};

struct ConvertReply {
    Computed computed;
    Loss loss;
    std::uint64_t storedBytes = 0;
    /// The largest error, over the largest magnitude among the source's finite values.
    double relativeError = 0;
    /// Set if a group, a file or a dataset without numbers was copied. It takes the place of the three above.
    std::optional<TreeConversion> tree{};
};

struct ConvertRequest {
    static constexpr std::string_view kName = "convert";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = ConvertReply;

    Source source;
    ConvertOptions options;
    Destination destination;
};

/// What converting would lose. Nothing is written.
struct LossPreviewRequest {
    static constexpr std::string_view kName = "loss-preview";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Loss;

    Source source;
    ConvertOptions options;
};

/// Copies a dataset, a slice of numbers, or a group of datasets such as a job's results, with the
/// values as they are stored and with their attributes.
struct SaveRequest {
    static constexpr std::string_view kName = "save";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Computed;

    Source source;
    Destination destination;
};

void declareCommand(Syntax& command, ConvertRequest& request);

} // namespace h5prism::protocol
