#pragma once

// What jobs on a whole group or file say of each dataset. Paths are those in the source's file.

#include "engine/core/records/loss_report.hpp"
#include "engine/core/records/statistics.hpp"
#include "engine/core/source.hpp"

#include <array>

namespace h5prism {

struct DatasetConversion {
    /// Repacked values are the same, in other chunks or under other filters.
    enum class Action : std::uint8_t { Converted, Repacked, Copied };
    static constexpr std::array<std::string_view, 3> kActionNames{"converted", "repacked", "copied"};

    std::string path;
    Action action = Action::Copied;
    std::string sourceType{};
    std::string type{};
    Extents extents{};
    std::uint64_t sourceStoredBytes = 0;
    std::uint64_t storedBytes = 0;
    LossReport loss{};
    /// The largest error, over the largest magnitude among the source's finite values.
    double relativeError = 0;
};

struct TreeConversion {
    Source writtenTo;
    /// The largest relative error comes first.
    std::vector<DatasetConversion> datasets{};
    std::uint64_t objects = 0;
    /// Of all datasets together.
    std::uint64_t sourceStoredBytes = 0;
    std::uint64_t storedBytes = 0;
};

/// A dataset, or a field of one that holds structs.
struct DatasetStatistics {
    std::string path;
    std::string type{};
    std::optional<Extents> shape{}; ///< Empty for a null dataspace.
    /// They have no histogram. Empty if the values are no numbers, or cannot be read.
    std::optional<Statistics> statistics{};
    std::string problem{};

    [[nodiscard]] bool holdsNanOrInfinity() const {
        return statistics &&
               statistics->nan + statistics->positiveInfinity + statistics->negativeInfinity != 0;
    }
};

/// The space that a dataset takes, or all the datasets below a group. Sizes are doubles, since a dataset may
/// declare more than 2^64 bytes.
struct SpaceUse {
    std::string path;
    double bytes = 0;
    double storedBytes = 0;
    /// If the object has several names, it counts under the first. This is that name.
    std::string countedAt{};
    bool isGroup = false;
};

/// As formatBytes, for a size that may be beyond 64 bits.
[[nodiscard]] std::string formatLargeBytes(double bytes);

struct SpaceReport {
    SpaceUse total;
    /// What hard links lead to, in the order of a listing.
    std::vector<SpaceUse> members{};
    /// Set if the whole file was measured.
    std::optional<std::uint64_t> fileBytes{};
    /// How many objects could not be measured, and count as empty.
    std::uint64_t unreadable = 0;
};

} // namespace h5prism
