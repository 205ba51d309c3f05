#pragma once

#include "engine/core/records/browsing.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

/// A cell of a table, counted as in TablePage. Without `isFound` the rest means nothing.
struct FoundCell {
    bool isFound = false;
    std::uint64_t row = 0;
    std::uint64_t column = 0;
};

/// Looks for a value after the window's first cell, and from the other end once it has reached one.
struct FindRequest {
    static constexpr std::string_view kName = "find";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = FoundCell;

    Source source;
    TableWindow from;
    std::string value;
    bool backwards = false;
};

/// Where a filtered or sorted table shows the row that had this index.
struct FindRowRequest {
    static constexpr std::string_view kName = "find row";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = FoundCell;

    Source source;
    std::uint64_t index = 0;
};

} // namespace h5prism::protocol
