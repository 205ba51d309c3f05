#pragma once

#include "engine/core/records/browsing.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

/// A page of a group's links in natural order (g2 before g10), or of a compound's fields.
struct ListRequest {
    static constexpr std::string_view kName = "list";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Listing;

    Source source;
    ListOptions options{};
};

/// What `ls` prints: detailed entries whose names are whole paths. A dataset lists itself and its fields.
struct WalkRequest {
    static constexpr std::string_view kName = "walk";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Listing;

    Source source;
    /// Also lists everything below the group. Only hard links are followed, and each group once.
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

/// A page of values as text. Its axes are those of Description::extents.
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
    Coordinates at; ///< A position within Description::extents.
    /// Raises the limit on the items of each list, which copying needs.
    bool wholeLists = false;
};

struct FileVersions {
    std::vector<FileVersion> versions;
};

/// Tells whether files have changed. It opens nothing, so it is cheap enough to poll.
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

/// To export what a table shows, slice the source down to it, and transpose with `options.permute` = {1, 0}.
struct ExportRequest {
    static constexpr std::string_view kName = "export";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Exported;

    Source source;
    std::string file; ///< Ends in .csv or .npy.
    ExportOptions options{};
};

void declareCommand(Syntax& command, WalkRequest& request);
void declareCommand(Syntax& command, DescribeRequest& request);
void declareCommand(Syntax& command, ExportRequest& request);

} // namespace h5prism::protocol
