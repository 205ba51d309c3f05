#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/protocol/purpose.hpp"

#include <limits>
#include <string_view>

namespace h5prism::protocol {

/// A page of a group's links in natural order (g2 before g10), or of a compound's fields.
struct ListRequest {
    static constexpr std::string_view kName = "list";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Listing;

    Source source;
    std::uint64_t first = 0;
    std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
    /// Opens each child, at about 40 microseconds apiece. Without it, names come a hundred times
    /// faster, and the kinds of nearly all hard links with them.
    bool detailed = true;
    /// Also counts each child's attributes, and reads the datasets that have one element.
    bool withValues = false;
};

/// What `ls` prints: detailed entries whose names are whole paths. A dataset lists itself and its fields.
struct WalkRequest {
    static constexpr std::string_view kName = "walk";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Listing;

    Source source;
    /// Also all that hard links lead to, each group once.
    bool recursive = false;
};

/// Finds links anywhere in a file, whatever their case. The names in the reply are whole paths, and
/// its entries are not detailed. A partial reply holds all that was found so far.
struct SearchRequest {
    static constexpr std::string_view kName = "search";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Listing;

    std::string file;
    /// Part of a name, or with * or ? a whole name. With a '/' it is matched against the path.
    std::string pattern;
    std::uint64_t limit = 1000;
};

using Description = ObjectInfo;

struct DescribeRequest {
    static constexpr std::string_view kName = "describe";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Description;

    Source source;
};

/// Axes are those of Description::extents.
struct TableRequest {
    static constexpr std::string_view kName = "table";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = TablePage;

    Source source;
    TableWindow window;
};

/// One element of any type as a tree.
struct ElementRequest {
    static constexpr std::string_view kName = "element";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = ValueNode;

    Source source;
    Coordinates at; ///< In Description::extents.
    /// With far more items of each list than a view shows, for copying.
    bool wholeLists = false;
};

struct FileVersions {
    std::vector<FileVersion> versions;
};

/// Opens nothing, so it is cheap enough to poll.
struct VersionsRequest {
    static constexpr std::string_view kName = "versions";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = FileVersions;

    std::vector<std::string> files;
};

struct FileClosed {};

/// Says that the window shows a file no more. The engine frees all that it keeps of it.
struct CloseFileRequest {
    static constexpr std::string_view kName = "close-file";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = FileClosed;

    std::string file;
};

struct Exported {
    std::string file;
    Extents extents;
    std::uint64_t bytes = 0;
    std::vector<std::string> notes;
};

/// To export what a table shows, slice the source down to it, and transpose with `permute` = {1, 0}.
struct ExportRequest {
    static constexpr std::string_view kName = "export";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Exported;

    Source source;
    std::string file; ///< Ends in .csv or .npy.
    bool replace = false;
    /// Axis i of the output is axis permute[i] of the source. Empty keeps the order.
    std::vector<std::int64_t> permute{};
};

[[nodiscard]] std::string commandLine(const ExportRequest& request, const Settings& settings);

} // namespace h5prism::protocol
